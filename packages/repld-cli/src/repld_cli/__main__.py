import sys

from repld_cli.main import main

sys.exit(main())
