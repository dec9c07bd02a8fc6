"""A model of OpenGL's state, which tells whether a call has any effect.

The model is conservative. State that was never observed, or that an unmodelled call may have
changed, is unknown, and setting it counts as a change. A redundant call is thus safe to skip.

Each update method takes a `key` from `function_table.STATE_FUNCTIONS` and the call's arguments,
updates the model, and returns whether the call changed anything.
"""

import ctypes

from framemeter.instrumentation import memory, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The reasons that a batch ends. If several apply between two draw calls, the highest counts.
NO_CHANGE = 0
STATE_CHANGE = 1
TEXTURE_CHANGE = 2
PROGRAM_CHANGE = 3
TARGET_CHANGE = 4

# The key with which `StateModel.invalidate_state` drops all state.
ALL_STATE = ("everything", STATE_CHANGE)
UNKNOWN = -1
ARRAY_BUFFER = 0x8892
ELEMENT_ARRAY_BUFFER = 0x8893
READ_FRAMEBUFFER = 0x8CA8
DRAW_FRAMEBUFFER = 0x8CA9
_INDEXED_TARGETS = (0x8A11, 0x90D2, 0x92C0, 0x8C8E)
# The fixed pipeline enables texturing and texture coordinate generation for each unit.
_PER_UNIT = frozenset((0x0DE0, 0x0DE1, 0x806F, 0x8513, 0x84F5, 0x0C60, 0x0C61, 0x0C62, 0x0C63))
# A program that never draws still modifies state.
_MAX_CHANGED_SLOTS = 10_000
_MIN_PAGE_BYTES = 4096
_MAX_ARRAY_ITEMS = 1 << 14


class StateSlot:
    """One piece of state. Its value is None while unknown."""

    def __init__(self, reason: int) -> None:
        self.reason = reason
        self.value: object = None
        self.value_at_last_draw: object = None
        self.is_changed = False


class GLObject:
    """A GL object. A name that is deleted and then reused gets a new instance."""

    def __init__(self) -> None:
        self.slots: dict[object, StateSlot] = {}
        self.array_lengths: dict[int, int] = {}  # the lengths of uniform arrays, by first location
        self.owner: ContextState | None = None


class ContextState:
    def __init__(self) -> None:
        # By kind of state, and then by a number. Tuples would be slower to look up.
        self.groups: dict[str, dict[object, StateSlot]] = {}
        self.vertex_arrays: dict[int, GLObject] = {}
        self.unit = self.program = self.vertex_array = UNKNOWN
        self.is_compiling_list = False  # calls go into a display list
        self.changed_slots: list[StateSlot] = []
        self.reason = NO_CHANGE
        self.has_drawn = False


class StateModel:
    def __init__(self) -> None:
        self.context = ContextState()
        # By kind and name. Contexts may or may not share these, so neither is relied on.
        self.objects: dict[str, dict[int, GLObject]] = {}

    def end_batch(self) -> int:
        """Return the reason that this draw call needs a new batch. Restored state is no reason."""
        context = self.context
        reason, context.reason = context.reason, NO_CHANGE
        for slot in context.changed_slots:
            if slot.reason > reason and (
                slot.value is None or slot.value != slot.value_at_last_draw
            ):
                reason = slot.reason
            slot.is_changed = False
        context.changed_slots.clear()
        return reason

    def mark_change(self, reason: int) -> None:
        """End the batch for a change that has no slot, such as an upload."""
        self.context.reason = max(self.context.reason, reason)

    def is_bound(self, target: int) -> bool:
        slot = self._get_group("buffer").get(target)
        return slot is not None and type(slot.value) is GLObject

    def _set_slot(
        self, slots: dict[object, StateSlot], key: object, value: object, reason: int
    ) -> bool:
        context = self.context
        if context.is_compiling_list:
            return True
        slot = slots.get(key)
        if slot is None:
            slot = slots[key] = StateSlot(reason)
        elif value is not None and slot.value == value:
            return False
        if not slot.is_changed:
            if len(context.changed_slots) >= _MAX_CHANGED_SLOTS:
                context.reason = self.end_batch()
            slot.is_changed = True
            slot.value_at_last_draw = slot.value
            context.changed_slots.append(slot)
        slot.value = value
        return True

    def _get_group(self, name: str) -> dict[object, StateSlot]:
        slots = self.context.groups.get(name)
        if slots is None:
            slots = self.context.groups[name] = {}
        return slots

    def _get_object(self, kind: str, name: int) -> GLObject:
        objects_by_name = self.objects.get(kind)
        if objects_by_name is None:
            objects_by_name = self.objects[kind] = {}
        gl_object = objects_by_name.get(name)
        if gl_object is None:
            gl_object = objects_by_name[name] = GLObject()
        return gl_object

    def _bind_object(self, kind: str, slot_key: object, name: int, reason: int) -> bool:
        return self._set_slot(
            self._get_group(kind), slot_key, self._get_object(kind, name) if name else 0, reason
        )

    def _get_vertex_array(self, name: int) -> GLObject:
        gl_object = self.context.vertex_arrays.get(name)
        if gl_object is None:
            gl_object = self.context.vertex_arrays[name] = GLObject()
        return gl_object

    def assign_state(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """`key` holds the name of the state and the batch end reason."""
        return self._set_slot(self._get_group(key[0]), 0, arguments, key[1])

    def assign_rgb_and_alpha(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """`key` names the `Separate` function that sets the same state."""
        return self._set_slot(self._get_group(key), 0, arguments + arguments, STATE_CHANGE)

    def assign_parameter(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """The first argument selects the parameter to set."""
        return self._set_slot(self._get_group(key), arguments[0], arguments, NO_CHANGE)

    def set_capability(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        slot_key = arguments[0]
        if slot_key in _PER_UNIT:
            slot_key = (slot_key, self.context.unit)
        return self._set_slot(self._get_group("enabled"), slot_key, key, STATE_CHANGE)

    def set_indexed_capability(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        return self._set_slot(self._get_group("enabled"), arguments[0], None, STATE_CHANGE)

    def select_unit(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        if self.context.unit == arguments[0] and not self.context.is_compiling_list:
            return False
        self.context.unit = arguments[0]
        return True

    def bind_texture(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        target = arguments[0]
        return self._bind_object(
            "texture", self.context.unit * 0x10000 + target, arguments[1], TEXTURE_CHANGE
        )

    def bind_by_target(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        return self._bind_object(key[0], arguments[0], arguments[1], key[1])

    def use_program(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        self.context.program = arguments[0]
        return self._bind_object("program", 0, arguments[0], PROGRAM_CHANGE)

    def bind_framebuffer(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        target, name = arguments
        read_changed = target != DRAW_FRAMEBUFFER and self._bind_object(
            "framebuffer", "read", name, NO_CHANGE
        )
        draw_changed = target != READ_FRAMEBUFFER and self._bind_object(
            "framebuffer", "draw", name, TARGET_CHANGE
        )
        return read_changed or draw_changed

    def bind_buffer(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        target, name = arguments
        if target != ELEMENT_ARRAY_BUFFER:
            return self._bind_object("buffer", target, name, NO_CHANGE)
        slots = self._get_vertex_array(self.context.vertex_array).slots
        return self._set_slot(slots, "elements", self._get_object("buffer", name), STATE_CHANGE)

    def bind_buffer_at(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        target, index, name = arguments[:3]
        generic_changed = self._bind_object("buffer", target, name, NO_CHANGE)
        value = (self._get_object("buffer", name), arguments[3:])
        return (
            self._set_slot(self._get_group("buffer"), (target, index), value, STATE_CHANGE)
            or generic_changed
        )

    def bind_vertex_array(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        self.context.vertex_array = arguments[0]
        array = self._get_vertex_array(arguments[0])
        return self._set_slot(self._get_group("vertex array"), 0, array, STATE_CHANGE)

    def set_attribute(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """`key` holds the attribute's property, and a tag that is compared with its value."""
        slots = self._get_vertex_array(self.context.vertex_array).slots
        value: object = (key[1], arguments)
        if key[0] == "pointer":
            source = self._get_group("buffer").get(ARRAY_BUFFER)
            is_known = source is not None and source.value is not None
            value = (value, source.value) if source is not None and is_known else None
        return self._set_slot(slots, (key[0], arguments[0]), value, STATE_CHANGE)

    def set_uniform(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """`key` holds the function's form, whether it takes a program, and an item's size."""
        name = self.context.program
        if key[1]:
            name, arguments = arguments[0], arguments[1:]
        location = arguments[0]
        if location == -1:
            return False
        if name <= 0:
            # The program is unknown, so any program's uniform may have changed.
            return self.invalidate_state(("uniforms", STATE_CHANGE), arguments)
        program = self._get_object("program", name)
        if program.owner is not self.context:
            program.owner = self.context
            program.slots = {}
        count = 1
        value: tuple[object, ...] = (key, arguments)
        if key[2]:
            count, last = arguments[1], len(arguments) - 1
            if count < 1 or not arguments[last]:
                return True
            if count > _MAX_ARRAY_ITEMS:
                return self.invalidate_state(("uniforms", STATE_CHANGE), arguments)
            data = arguments[last]  # an address, or a comparable copy of the values
            if type(data) is int:
                data = _read_array(data, count, key[2])
            # Before the data is the count, or for matrices whether they are transposed.
            value = (key, count, arguments[last - 1], data)
        if count > 1 or program.array_lengths:
            _invalidate_overlaps(program, location, count)
        return self._set_slot(program.slots, location, value, STATE_CHANGE)

    def link_program(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        self._get_object("program", arguments[0]).slots = {}
        # Linking reinstalls a program in use, and a failed glUseProgram may now succeed.
        return self.invalidate_state(("program", PROGRAM_CHANGE), arguments)

    def delete_object(self, kind: str, name: int) -> None:
        if kind == "buffer":
            # Mesa clears a target's general binding along with any indexed one.
            buffers = self._get_group("buffer")
            for target in _INDEXED_TARGETS:
                buffers.pop(target, None)
            source = buffers.get(ARRAY_BUFFER)
            if source is not None and source.value is self._get_object(kind, name):
                del buffers[ARRAY_BUFFER]
        if kind != "vertex array":
            self.objects.get(kind, {}).pop(name, None)
        elif name:
            self.context.vertex_arrays.pop(name, None)
            self.context.vertex_arrays.pop(UNKNOWN, None)  # the deleted array may have been bound
            if self.context.vertex_array == name:
                self.context.vertex_array = 0

    def invalidate_state(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        """For an unmodelled call. `key` holds the affected group and the batch end reason."""
        context = self.context
        group_name = key[0]
        self.mark_change(key[1])
        if group_name in ("uniforms", "everything"):
            for gl_object in self.objects.get("program", {}).values():
                gl_object.owner = None
        if group_name in ("vertex arrays", "everything"):
            for array in context.vertex_arrays.values():
                array.slots = {}
        if group_name == "everything":
            context.groups = {}
            context.unit = context.program = context.vertex_array = UNKNOWN
        context.groups.pop(group_name, None)
        return True

    def compile_list(self, key: Any, arguments: tuple[Any, ...]) -> bool:
        self.context.is_compiling_list = key
        return self.invalidate_state(ALL_STATE, arguments)


def _read_array(address: int, count: int, item_size: int) -> Any:
    """OpenGL ignores items past a uniform's length, so only the first is known to be readable."""
    size = count * item_size
    if address % _MIN_PAGE_BYTES + size > _MIN_PAGE_BYTES and count > 1:
        data = memory.read_memory(address, size)
        return object() if data is None else data
    if native.COMPILED:
        return copy_bytes(address, size)  # type: ignore[name-defined]  # noqa: F821 (in the .pxd)
    return ctypes.string_at(address, size)


def _invalidate_overlaps(program: GLObject, location: int, count: int) -> None:
    """The items of an array have locations of their own, and can be set alone or together."""
    for first, length in program.array_lengths.items():
        if first < location < first + length:
            program.slots.pop(first, None)
    if count > 1:
        program.array_lengths[location] = max(count, program.array_lengths.get(location, 0))
        for inner in range(location + 1, location + count):
            program.slots.pop(inner, None)
