gate:
  check: [go, version]
  install: apt-get install golang-go
  build: {run: [go, build, -buildvcs=false, -o, gate, .], makes: gate}
  run: [./gate]
