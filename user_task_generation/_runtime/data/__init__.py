"""Apps that hold data: start states, the interpreter of behaviors, and changes.

`DataApp`, in `app`, is the entry point. A stored record is never changed. A call that writes copies
the record first, so reading copies nothing, and episodes share all that they haven't changed.
"""
