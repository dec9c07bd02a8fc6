def test_two_windows_make_one_frame_and_the_primary_may_close(project, display):
    project.write("""
        import glfw

        glfw.init()
        windows = [glfw.create_window(32, 32, "", None, None) for _ in range(2)]
        for iteration in range(20):
            for window in windows[iteration >= 10 :]:
                glfw.make_context_current(window)
                glfw.swap_buffers(window)
            glfw.wait_events_timeout(0.002)
    """)
    project.run(env=display)

    assert len(project.load().main_series) == 19
    assert project.load().main_series.wait_ns.max() > 1e6
