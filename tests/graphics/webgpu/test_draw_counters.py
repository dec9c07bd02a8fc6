import framemeter as fm


def test_draw_with_a_new_parameter_is_passed_on_and_counted(programs):
    programs.write("""
        import passes, wgpu
        import framemeter as fm

        pass_class = wgpu.backends.wgpu_native.GPURenderPassEncoder
        original_draw = pass_class.draw

        def draw(self, vertex_count, *, label):
            original_draw(self, vertex_count)

        pass_class.draw = draw
        with fm.record("out.fmeter", gpu=True):
            for _ in range(4):
                passes.render(passes.small, lambda render_pass: render_pass.draw(4, label="new"))
                fm.frame()
        assert pass_class.draw is draw
    """)
    programs.python("game.py")
    assert list(fm.load(programs.capture).counters()["draws_plain"]) == [1, 1, 1]
