"""Local models on ONNX Runtime. Only `catalog` and `turns` import without the heavy libraries."""
