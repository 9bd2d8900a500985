"""The library calls: resolve the arguments, then call the layers below."""
