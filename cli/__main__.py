"""`python -m sortal.cli`, for computers where scripts are not on the path."""

from . import main

if __name__ == "__main__":
    main()
