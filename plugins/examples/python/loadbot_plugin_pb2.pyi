from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Behaviour(_message.Message):
    __slots__ = ["description", "name", "params"]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    description: str
    name: str
    params: _containers.RepeatedCompositeFieldContainer[Param]
    def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ["behaviours"]
    BEHAVIOURS_FIELD_NUMBER: _ClassVar[int]
    behaviours: _containers.RepeatedCompositeFieldContainer[Behaviour]
    def __init__(self, behaviours: _Optional[_Iterable[_Union[Behaviour, _Mapping]]] = ...) -> None: ...

class Duration(_message.Message):
    __slots__ = ["ticks", "time_ns"]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    ticks: float
    time_ns: int
    def __init__(self, time_ns: _Optional[int] = ..., ticks: _Optional[float] = ...) -> None: ...

class DurationRange(_message.Message):
    __slots__ = ["high", "low"]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    high: Duration
    low: Duration
    def __init__(self, low: _Optional[_Union[Duration, _Mapping]] = ..., high: _Optional[_Union[Duration, _Mapping]] = ...) -> None: ...

class Entity(_message.Message):
    __slots__ = ["alive", "id", "kind", "position", "stats", "team", "velocity", "visible"]
    ALIVE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STATS_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_FIELD_NUMBER: _ClassVar[int]
    VISIBLE_FIELD_NUMBER: _ClassVar[int]
    alive: bool
    id: int
    kind: int
    position: Vec
    stats: _containers.RepeatedScalarFieldContainer[float]
    team: int
    velocity: Vec
    visible: bool
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[int] = ..., team: _Optional[int] = ..., position: _Optional[_Union[Vec, _Mapping]] = ..., velocity: _Optional[_Union[Vec, _Mapping]] = ..., visible: bool = ..., alive: bool = ..., stats: _Optional[_Iterable[float]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ["kind", "other", "time_ns", "value"]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    kind: int
    other: int
    time_ns: int
    value: float
    def __init__(self, kind: _Optional[int] = ..., time_ns: _Optional[int] = ..., other: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...

class List(_message.Message):
    __slots__ = ["items"]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, items: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Mapping(_message.Message):
    __slots__ = ["items"]
    class ItemsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.MessageMap[str, Value]
    def __init__(self, items: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Param(_message.Message):
    __slots__ = ["choices", "default", "description", "max", "min", "name", "type"]
    class Type(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_BOOLEAN: Param.Type
    TYPE_DURATION: Param.Type
    TYPE_DURATION_RANGE: Param.Type
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TYPE_INTEGER: Param.Type
    TYPE_LIST: Param.Type
    TYPE_MAPPING: Param.Type
    TYPE_NUMBER: Param.Type
    TYPE_TEXT: Param.Type
    TYPE_UNSPECIFIED: Param.Type
    choices: _containers.RepeatedScalarFieldContainer[str]
    default: str
    description: str
    max: str
    min: str
    name: str
    type: Param.Type
    def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[Param.Type, str]] = ..., description: _Optional[str] = ..., default: _Optional[str] = ..., min: _Optional[str] = ..., max: _Optional[str] = ..., choices: _Optional[_Iterable[str]] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ["bot", "steps", "wake"]
    BOT_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    WAKE_FIELD_NUMBER: _ClassVar[int]
    bot: int
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    wake: int
    def __init__(self, bot: _Optional[int] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., wake: _Optional[int] = ...) -> None: ...

class PlanRequest(_message.Message):
    __slots__ = ["questions", "released"]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    questions: _containers.RepeatedCompositeFieldContainer[Question]
    released: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, questions: _Optional[_Iterable[_Union[Question, _Mapping]]] = ..., released: _Optional[_Iterable[int]] = ...) -> None: ...

class PlanResponse(_message.Message):
    __slots__ = ["plans"]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    plans: _containers.RepeatedCompositeFieldContainer[Plan]
    def __init__(self, plans: _Optional[_Iterable[_Union[Plan, _Mapping]]] = ...) -> None: ...

class PrepareRequest(_message.Message):
    __slots__ = ["behaviour", "group", "params", "schema", "tick_ns"]
    class ParamsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    BEHAVIOUR_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    TICK_NS_FIELD_NUMBER: _ClassVar[int]
    behaviour: str
    group: int
    params: _containers.MessageMap[str, Value]
    schema: Schema
    tick_ns: int
    def __init__(self, group: _Optional[int] = ..., behaviour: _Optional[str] = ..., schema: _Optional[_Union[Schema, _Mapping]] = ..., params: _Optional[_Mapping[str, Value]] = ..., tick_ns: _Optional[int] = ...) -> None: ...

class PrepareResponse(_message.Message):
    __slots__ = ["param", "refusal"]
    PARAM_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    param: str
    refusal: str
    def __init__(self, refusal: _Optional[str] = ..., param: _Optional[str] = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ["bot", "group", "seed", "view"]
    BOT_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    bot: int
    group: int
    seed: int
    view: View
    def __init__(self, bot: _Optional[int] = ..., group: _Optional[int] = ..., seed: _Optional[int] = ..., view: _Optional[_Union[View, _Mapping]] = ...) -> None: ...

class Schema(_message.Message):
    __slots__ = ["buttons", "events", "game", "has_x", "has_y", "has_z", "kinds", "stats"]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    HAS_X_FIELD_NUMBER: _ClassVar[int]
    HAS_Y_FIELD_NUMBER: _ClassVar[int]
    HAS_Z_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    STATS_FIELD_NUMBER: _ClassVar[int]
    buttons: _containers.RepeatedScalarFieldContainer[str]
    events: _containers.RepeatedScalarFieldContainer[str]
    game: str
    has_x: bool
    has_y: bool
    has_z: bool
    kinds: _containers.RepeatedScalarFieldContainer[str]
    stats: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, game: _Optional[str] = ..., has_x: bool = ..., has_y: bool = ..., has_z: bool = ..., buttons: _Optional[_Iterable[str]] = ..., stats: _Optional[_Iterable[str]] = ..., events: _Optional[_Iterable[str]] = ..., kinds: _Optional[_Iterable[str]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ["aim_error", "aim_point", "aim_target", "buttons", "move", "ticks"]
    AIM_ERROR_FIELD_NUMBER: _ClassVar[int]
    AIM_POINT_FIELD_NUMBER: _ClassVar[int]
    AIM_TARGET_FIELD_NUMBER: _ClassVar[int]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    aim_error: float
    aim_point: Vec
    aim_target: int
    buttons: int
    move: Vec
    ticks: int
    def __init__(self, ticks: _Optional[int] = ..., move: _Optional[_Union[Vec, _Mapping]] = ..., buttons: _Optional[int] = ..., aim_target: _Optional[int] = ..., aim_point: _Optional[_Union[Vec, _Mapping]] = ..., aim_error: _Optional[float] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ["boolean", "duration", "duration_range", "integer", "list", "mapping", "null", "number", "text"]
    BOOLEAN_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    DURATION_RANGE_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    MAPPING_FIELD_NUMBER: _ClassVar[int]
    NULL_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    boolean: bool
    duration: Duration
    duration_range: DurationRange
    integer: int
    list: List
    mapping: Mapping
    null: bool
    number: float
    text: str
    def __init__(self, text: _Optional[str] = ..., boolean: bool = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., duration: _Optional[_Union[Duration, _Mapping]] = ..., duration_range: _Optional[_Union[DurationRange, _Mapping]] = ..., list: _Optional[_Union[List, _Mapping]] = ..., mapping: _Optional[_Union[Mapping, _Mapping]] = ..., null: bool = ...) -> None: ...

class Vec(_message.Message):
    __slots__ = ["x", "y", "z"]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ["events", "me", "others", "start_ns", "tick_ns", "time_ns"]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    ME_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    START_NS_FIELD_NUMBER: _ClassVar[int]
    TICK_NS_FIELD_NUMBER: _ClassVar[int]
    TIME_NS_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    me: Entity
    others: _containers.RepeatedCompositeFieldContainer[Entity]
    start_ns: int
    tick_ns: int
    time_ns: int
    def __init__(self, time_ns: _Optional[int] = ..., start_ns: _Optional[int] = ..., tick_ns: _Optional[int] = ..., me: _Optional[_Union[Entity, _Mapping]] = ..., others: _Optional[_Iterable[_Union[Entity, _Mapping]]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ...) -> None: ...
