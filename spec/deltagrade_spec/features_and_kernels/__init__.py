"""Features and kernels."""
