gate:
  check: [test, -r, /usr/share/java/postgresql.jar]
  install: apt-get install default-jdk-headless libpostgresql-jdbc-java
  build: {run: [javac, Gate.java], makes: Gate.class}
  run: [java, -XX:TieredStopAtLevel=1, -Duser.timezone=UTC, -cp, "/usr/share/java/postgresql.jar:.", Gate]
