"""The versions of what mailrank derives from mail. Raise one, and every profile rebuilds that data unasked."""

# What the parser reads from a message's bytes. Stored mail is read again from its sources, and serves meanwhile.
PARSER_VERSION = 3
# What `state.indexing.index` works out from the stored envelope and text. It outdates the networks too.
INDEX_VERSION = 8
# The variables, the tallies of the history, and the stored form of a network.
MODEL_VERSION = 10
# The fields of the search index, and what goes into them.
SEARCH_VERSION = 2
