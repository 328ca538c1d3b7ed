gate:
  check: [test, -r, /usr/share/java/postgresql.jar]
  install: apt-get install default-jdk-headless libpostgresql-jdbc-java
  build: {run: [javac, Gate.java], makes: Gate.class}
  run: [java, -XX:TieredStopAtLevel=1, -Duser.timezone=UTC, -cp, "/usr/share/java/postgresql.jar:.", Gate]
suite:
  release: 42.7.8
  on_request: true
  disposable: true
  check: [mvn, --version]
  install: apt-get install default-jdk-headless maven python3
  build:
    run: [/usr/bin/python3, fetch.py, maven, "org.postgresql:postgresql:{release}:tar.gz:jdbc-src",
          "org.junit.platform:junit-platform-console-standalone:1.13.4"]
    makes: fetched
  run: [/usr/bin/python3, suite.py]
