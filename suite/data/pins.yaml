# The release of each major that pglab fetches where none is installed, and that it builds when asked.
# `packaged` says that conda-forge has it.
14: {release: "14.23", packaged: true}
15: {release: "15.18", packaged: true}
16: {release: "16.14", packaged: true}
17: {release: "17.10", packaged: true}
18: {release: "18.6", packaged: true}
19: {release: "19.0"}
