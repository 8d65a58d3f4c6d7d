"""check_schema.py SCHEMA LIST: prints for each document in the JSON list whether it is valid."""

import json
import sys
from pathlib import Path

from jsonschema import Draft7Validator

schema, documents = (json.loads(Path(name).read_text(encoding="utf-8")) for name in sys.argv[1:])
Draft7Validator.check_schema(schema)
validator = Draft7Validator(schema)
print(json.dumps([validator.is_valid(document) for document in documents]))
