"""The torch engine: model_inference and model_training on PyTorch and torchao. See docs/models.md."""
