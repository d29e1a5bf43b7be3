version: v2
inputs:
  - directory: ../plugins/proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: ../internal/behaviour/pb
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: ../internal/behaviour/pb
    opt: paths=source_relative
  # Use protoc 3.21: Python's protobuf refuses code from a newer protoc than itself.
  - protoc_builtin: python
    out: ../plugins/examples/python
  - protoc_builtin: pyi
    out: ../plugins/examples/python
