"""Connects the engine adapters, graphics hooks, detectors and overlay to a recording."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

from framemeter.engines import plugins, registry, standard_library
from framemeter.engines.adapter_warnings import install_when_imported
from framemeter.findings.detection import Detection, start_detection
from framemeter.findings.graphics_detection import attach_graphics_detectors
from framemeter.format.schema.core import EngineInfo
from framemeter.format.schema.findings import EngineAdvice
from framemeter.graphics.connection import connect_graphics
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False  # these are imported only by a program that has an engine or hotkeys
if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from framemeter.adapter import EngineAdapter
    from framemeter.engines.installer import AdapterInstaller
    from framemeter.overlay.controller import Controller


class _Components:
    """The installed adapters and the overlay of one recording."""

    def __init__(self, recording: Recording, detection: Detection | None) -> None:
        self.engine_name: str | None = None
        self.overlay: Controller | None = None
        # Set by `fm.show_overlay`. A hotkey may have hidden the overlay since.
        self.is_overlay_requested = False
        self._recording = recording
        self._detection = detection
        self._installers: list[AdapterInstaller] = []

    def install_adapter(self, adapter: EngineAdapter, package: str) -> None:
        from framemeter.engines.installer import AdapterInstaller

        installer = AdapterInstaller(adapter, package, self._recording.patcher, self._detection)
        self._installers.append(installer)
        for finding_id, fix in adapter.advice.items():
            state.write_metadata(EngineAdvice(adapter.name or package, finding_id, fix))
        if name := adapter.name:
            label_module = adapter.label_module or "builtins"
            when_imported(label_module, lambda _: self._set_engine(name, installer.version))
        if self.overlay:
            installer.install_overlay(self.overlay)

    def install_plugin(self, entry_point: EntryPoint, package: str) -> None:
        if adapter := plugins.import_adapter(entry_point, package):
            self.install_adapter(adapter, package)

    def _set_engine(self, name: str, version: str | None) -> None:
        if self.engine_name is None or _get_rank(name) >= _get_rank(self.engine_name):
            self.engine_name = name
            state.write_metadata(EngineInfo(engine=name, engine_version=version))

    def get_or_create_overlay(self) -> Controller:
        if self.overlay is None:
            from framemeter.overlay.controller import Controller

            self.overlay = Controller(self._recording)
            for installer in self._installers:
                installer.install_overlay(self.overlay)
        return self.overlay


_components_by_recording: dict[Recording, _Components] = {}


def connect(recording: Recording) -> None:
    """Install the parts of each engine that the program has imported, or imports later."""
    detection = start_detection(recording)
    components = _components_by_recording[recording] = _Components(recording, detection)
    recording.patcher.add_cleanup(_components_by_recording.clear)
    settings = recording.settings
    standard_library.install_hooks()
    _install_parts(
        "adapter", lambda part, package: components.install_adapter(part.adapter, package)
    )
    for entry_point in plugins.find_entry_points():
        package = entry_point.name.partition(".")[0]
        install_plugin = partial(components.install_plugin, entry_point, package)
        install_when_imported(entry_point.name, package, install_plugin)
    if settings.frame_function:
        from framemeter.engines import frame_function

        frame_function.install_hooks(settings.frame_function, recording.patcher)
    attach_detectors = partial(attach_graphics_detectors, detection) if detection else None
    get_graphics_session = connect_graphics(recording, attach_detectors)
    _install_parts("graphics", lambda part, _: part.install_hooks(get_graphics_session))
    if detection:
        _install_parts("inspections", lambda part, _: part.register_inspectors(detection))
    if settings.overlay or settings.keys is not None:
        components.get_or_create_overlay().set_visible(settings.overlay)


def _install_parts(part_name: str, install_part: Callable[[ModuleType, str], None]) -> None:
    """Pass each engine's module `part_name` and package name to `install_part`, once imported."""

    def import_part(directory: str, package: str) -> None:
        if part := registry.import_part(directory, part_name):
            install_part(part, package)

    for directory, module_name in registry.TRIGGER_MODULES.items():
        package = module_name.partition(".")[0]
        install_when_imported(module_name, package, partial(import_part, directory, package))


def _get_rank(engine_name: str) -> int:
    """A higher rank is a more specific engine. Third-party engines have the highest."""
    return (*registry.ENGINE_NAMES, engine_name).index(engine_name)


def get_engine_name(recording: Recording) -> str | None:
    components = _components_by_recording.get(recording)
    return components.engine_name if components else None


def show_overlay(recording: Recording, is_visible: bool) -> None:
    """Implement `fm.show_overlay`. Hiding an overlay that was never shown installs nothing."""
    components = _components_by_recording.get(recording)
    if components and (is_visible or components.overlay):
        components.is_overlay_requested = is_visible
        components.get_or_create_overlay().set_visible(is_visible)


def is_overlay_requested(recording: Recording) -> bool:
    components = _components_by_recording.get(recording)
    return components is not None and components.is_overlay_requested


def erase_overlay(recording: Recording) -> None:
    """Remove the overlay from the screen now, for a recording that ends before the next present."""
    components = _components_by_recording.get(recording)
    if components and components.overlay:
        components.overlay.erase()
