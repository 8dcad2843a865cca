"""The toolkit that builders, bodies, passes and converters write graphs with."""
