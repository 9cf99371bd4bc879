import sys

from hashweave._cli import main

sys.exit(main())
