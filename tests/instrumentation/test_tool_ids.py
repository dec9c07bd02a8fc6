def test_ids_are_shared_released_and_never_taken_from_another_tool(project):
    project.write("""
        import sys
        from framemeter.instrumentation.tool_ids import DETECTORS, TRACING
        sys.monitoring.use_tool_id(4, "other")
        print(TRACING.acquire(), TRACING.acquire(), DETECTORS.acquire())
        DETECTORS.release(), DETECTORS.release()
        sys.monitoring.use_tool_id(5, "optimizer")
        print(DETECTORS.acquire(), DETECTORS.acquire())
        TRACING.release(), DETECTORS.release()
        print(*map(sys.monitoring.get_tool, (3, 4, 5)))
    """)
    result = project.python("game.py")
    assert result.stdout.splitlines() == ["3 3 5", "None None", "None other optimizer"]
    assert result.stderr.count("other tools hold the sys.monitoring ids") == 1


def test_with_no_free_id_manual_zones_and_frames_are_still_recorded(project):
    project.write("""
        import sys
        import framemeter as fm
        for tool_id in (3, 4, 5): sys.monitoring.use_tool_id(tool_id, "other")
        with fm.record("out.fmeter", auto=True):
            for _ in range(3):
                fm.frame()
                with fm.zone("update"): pass
            fm.frame()
    """)
    assert "only `with` zones" in project.python("game.py").stderr
    assert {zone["name"]: zone["calls"] for zone in project.report()["zones"]}["update"] == 3
