import pytest


@pytest.mark.parametrize("use_cocoa_hooks", [False, True])
def test_event_handler_is_work_and_draws_are_not_updates(project, display, use_cocoa_hooks):
    project.write(f"""
        import select, time
        import pyglet
        import pyglet.app, pyglet.window
        from framemeter.engines.hooks import HookBatch
        from framemeter.engines.pyglet.adapter import create_cocoa_wait_calls
        from framemeter.instrumentation.dotted_names import resolve_dotted_name
        from framemeter.recorder.tracing.call_hooks import CallHook, register_call_hook

        if {use_cocoa_hooks}:
            batch = HookBatch()
            batch.add_hook(select.select, CallHook())
            for call in create_cocoa_wait_calls():
                call.add_hooks(resolve_dotted_name(call.target), batch)
            for function, hook in batch.hooks:
                register_call_hook(function, hook)
        window = pyglet.window.Window(64, 64, vsync=False)
        window.register_event_type("on_ping")
        draw_count = 0

        @window.event
        def on_ping():
            time.sleep(0.2)  # the handler

        @window.event
        def on_draw():
            global draw_count
            draw_count += 1
            if draw_count == 4:
                pyglet.app.platform_event_loop.post_event(window, "on_ping")
            if draw_count == 8:
                time.sleep(0.6)
            if draw_count == 12:
                pyglet.app.exit()

        pyglet.clock.schedule_interval(window.draw, 1 / 50)
        pyglet.app.run(None)
    """)
    project.run(env=display)
    report, frames = project.report(), project.load().main_series
    phases = {zone["name"]: zone["total_ms"] for zone in report["zones"] if zone["kind"] == "phase"}

    assert report["budget_ms"] == 20
    assert frames.work_ns[3] >= 200e6
    assert frames.wait_ns.max() > 5e6
    assert phases["update phase"] < 600 <= phases["draw phase"]
