from support import skip_if_unsupported


def test_marker_region_is_removed_and_the_window_may_close(project, display):
    skip_if_unsupported("panda3d")
    project.write("""
        import sys, framemeter
        from panda3d.core import ClockObject, loadPrcFileData
        from direct.showbase.ShowBase import ShowBase

        def run_frames():
            for _ in range(10):
                base.taskMgr.step()

        loadPrcFileData("", "win-size 64 64\\naudio-library-name null")
        base = ShowBase(windowType="offscreen")
        ClockObject.getGlobalClock().setMode(ClockObject.MLimited)
        ClockObject.getGlobalClock().setFrameRate(50)
        base.win.makeTextureBuffer("drawn first", 8, 8)
        region_count = base.win.getNumDisplayRegions()
        with framemeter.record(sys.argv[1]):
            run_frames()
        assert base.win.getNumDisplayRegions() == region_count
        with framemeter.record(sys.argv[1]):
            run_frames()
            base.graphicsEngine.removeAllWindows()
            run_frames()
    """)
    result = project.python("game.py", project.capture, env=display)
    frames = project.load().main_series

    assert "framemeter:" not in result.stderr
    assert len(frames) == 19
    assert frames.wait_ns[:9].max() > 5e6
    assert frames.wait_ns[12:].max() > 5e6
