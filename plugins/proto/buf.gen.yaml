# To regenerate, put buf, protoc-gen-go and protoc-gen-go-grpc on PATH (the generated
# files name their versions), and run `buf generate` in this folder.
version: v2
plugins:
  - local: protoc-gen-go
    out: ..
    opt: module=github.com/craik-sdk/craik-go/plugins
  - local: protoc-gen-go-grpc
    out: ..
    opt: module=github.com/craik-sdk/craik-go/plugins
