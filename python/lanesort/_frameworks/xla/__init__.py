"""The operations as calls of XLA's foreign function interface, which extension/xla/ serves."""
