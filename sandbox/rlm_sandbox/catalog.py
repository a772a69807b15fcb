"""What a cell may use of the standard library, and what to tell it about the rest."""

# "*" is every public name of a module that only computes. `facades` replaces the names that reflect.
OFFERED = {
    "__future__": "annotations division print_function",
    "abc": "ABC abstractmethod",
    "ast": "",
    "base64": """b16decode b16encode b32decode b32encode b64decode b64encode urlsafe_b64decode
        urlsafe_b64encode""",
    "bisect": "*",
    "calendar": """day_abbr day_name isleap leapdays month_abbr month_name monthcalendar monthrange timegm
        weekday""",
    "cmath": "*",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "collections.abc": """Callable Collection Container Generator Hashable Iterable Iterator Mapping
        MutableMapping MutableSequence MutableSet Sequence Set Sized""",
    "contextlib": "closing contextmanager nullcontext suppress",
    "copy": "copy deepcopy",
    "csv": """DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC Sniffer excel
        excel_tab reader writer""",
    "dataclasses": """FrozenInstanceError InitVar KW_ONLY MISSING asdict astuple dataclass field fields
        is_dataclass replace""",
    "datetime": "MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo",
    "decimal": """Context Decimal DecimalException DivisionByZero InvalidOperation ROUND_CEILING ROUND_DOWN
        ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP getcontext localcontext""",
    "difflib": "Differ SequenceMatcher context_diff get_close_matches ndiff unified_diff",
    "enum": "Enum Flag IntEnum IntFlag StrEnum auto unique",
    "fnmatch": "filter fnmatch fnmatchcase translate",
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps",
    "hashlib": "blake2b md5 sha1 sha256 sha512",
    "heapq": "*",
    "html": "escape unescape",
    "io": "BytesIO StringIO",
    "ipaddress": "IPv4Address IPv4Network IPv6Address IPv6Network ip_address ip_network",
    "itertools": "*",
    "json": "JSONDecodeError JSONDecoder JSONEncoder dump dumps load loads",
    "math": "*",
    "operator": "*",
    "pprint": "pformat pp pprint",
    "random": "Random choice choices gauss randint random randrange sample seed shuffle uniform",
    "re": """A ASCII DOTALL I IGNORECASE M MULTILINE Match NOFLAG Pattern S U UNICODE VERBOSE X compile error
        escape findall finditer fullmatch match search split sub subn""",
    "statistics": "*",
    "string": """Template ascii_letters ascii_lowercase ascii_uppercase capwords digits hexdigits octdigits
        printable punctuation whitespace""",
    "textwrap": "TextWrapper dedent fill indent shorten wrap",
    "time": "gmtime localtime mktime monotonic perf_counter sleep strftime strptime struct_time time",
    "tomllib": "TOMLDecodeError load loads",
    "typing": """Annotated Any Callable ClassVar Counter DefaultDict Deque Dict Final FrozenSet Generator
        Generic Hashable Iterable Iterator List Literal Mapping Match NamedTuple Optional OrderedDict Pattern
        Self Sequence Set TYPE_CHECKING Tuple Type TypeAlias TypeVar TypedDict Union cast""",
    "unicodedata": "category combining decimal digit east_asian_width lookup name normalize numeric",
    "urllib": "",
    "urllib.parse": """parse_qs parse_qsl quote quote_plus unquote unquote_plus urlencode urljoin urlparse
        urlsplit""",
    "zoneinfo": "ZoneInfoNotFoundError",
}
MODULES = frozenset(OFFERED)

BUILTINS = """Ellipsis NotImplemented abs all any ascii bin bool bytearray bytes callable chr classmethod
    complex dict divmod enumerate filter float format frozenset hash hex id int isinstance issubclass iter len
    list map max min next object oct ord pow print property range repr reversed round set slice sorted
    staticmethod str sum super tuple zip"""

_NO_FILES = "There are no files here: the text is in `context`, and each file's text in `documents[name]`."
_NO_NETWORK = "There is no network here: work on `context`."
_NO_EVALUATION = "Write the code itself; to read a value from text, use json.loads(), int() or float()."
_USE_TABLES = "Use table() and sql(), or the csv and statistics modules."

# What to write in place of a missing module or builtin.
INSTEAD = {
    **dict.fromkeys(["open", "input", "os", "pathlib", "glob", "shutil", "tempfile"], _NO_FILES),
    **dict.fromkeys(["socket", "requests", "http", "httpx", "urllib.request"], _NO_NETWORK),
    **dict.fromkeys(["eval", "exec", "compile"], _NO_EVALUATION),
    **dict.fromkeys(["pandas", "numpy", "polars", "scipy", "sqlite3"], _USE_TABLES),
    **dict.fromkeys(["logging", "traceback", "warnings"], "Use print()."),
    "help": "Print a tool's `__doc__`, or dir(value).",
    "dateutil": "Use dates(text) or datetime.strptime().",
    "pytz": "Use zoneinfo.ZoneInfo.",
    "regex": "Use re, or grep(pattern).",
    "sys": "Use print() for output and FINAL(value) to finish.",
}
