"""MRII and MRIII."""
