import sys

from starling_tools.cli import main

sys.exit(main())
