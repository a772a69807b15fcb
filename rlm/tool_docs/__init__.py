"""The sandbox's tools, described for other programs from their real signatures."""
