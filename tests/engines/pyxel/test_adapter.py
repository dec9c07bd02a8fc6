def test_callbacks_may_share_a_decorator_and_call_each_other(project):
    project.write("""
        import time, pyxel

        def logged(function):
            def call():
                function()
            return call

        @logged
        def update():
            if pyxel.frame_count == 3:
                draw()
                time.sleep(0.1)
            if draw_count == 12:
                pyxel.quit()

        @logged
        def draw():
            global draw_count
            draw_count += 1

        draw_count = 0
        pyxel.init(16, 16, "", 100, headless=True)
        pyxel.run(update, draw)
    """)
    project.run()
    report = project.report()

    assert report["frames"]["count"] == 10  # one of the 12 draws was the program's own call
    assert report["budget_ms"] == 10
    assert report["complete"]
