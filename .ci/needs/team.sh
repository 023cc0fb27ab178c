# The ticket pipeline: its sandbox and its database. The languages' toolchains have a list of their own.
debian bubblewrap postgresql
