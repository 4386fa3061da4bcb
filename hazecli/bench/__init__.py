"""The timed cases of `hazecli bench`."""
