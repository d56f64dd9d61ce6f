"""The local site on which people mark answers, override marks and settle holds."""
