import os

from support import skip_missing_dependency

LAYER_MANIFEST = "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"


def require_layer():
    if not os.path.exists(LAYER_MANIFEST):
        skip_missing_dependency("vulkan-validationlayers")


def test_gl_error_has_its_frame_and_line_and_reaches_the_programs_callback(project, display):
    project.write("""
        import pyglet
        pyglet.options.debug_gl = False
        from pyglet import gl

        window = pyglet.window.Window(64, 64, vsync=False)
        received = []
        callback = gl.GLDEBUGPROC(lambda *message: received.append(message))
        gl.glDebugMessageCallback(callback, None)
        window.flip()
        for frame in range(6):
            if frame in (2, 4):
                gl.glEnable(12345)  # wrong
            window.flip()
        print(len(received))
    """)
    process = project.run("--validate", "game.py", env=display)
    assert process.stdout == "2\n"
    assert "OpenGL's debug output was active, and gave 2 messages" in process.stderr
    validation = project.report()["graphics"]["validation"]
    [message] = validation["messages"]
    assert validation["active"] and "GL_INVALID_ENUM" in message["text"]
    expected = ("error", [2, 4], "game.py", project.find_line("# wrong"))
    assert (message["severity"], message["frames"], message["file"], message["line"]) == expected
    for frame in (3, 4):
        output = project.framemeter("report", project.capture, "--frame", frame).stdout
        assert ("1 × OpenGL error at game.py" in output) == (frame == 4)


def test_driver_without_debug_output_is_reported_as_inactive(programs, display):
    old_driver = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_EXTENSION_OVERRIDE": "-GL_KHR_debug"}
    output = programs.run("--validate", "on_pyopengl.py", env=display | old_driver).stderr
    assert "debug output was not active" in output and "no messages" not in output


def test_with_no_graphics_validation_is_not_active(project):
    project.write("import framemeter as fm; fm.frame(); fm.frame()")
    assert "Validation was not active" in project.run("--validate", "game.py").stderr


def test_vulkan_error_has_its_frame(programs):
    require_layer()
    # wgpu rejects invalid calls itself, so the mistake is made on Vulkan directly.
    programs.write("""
        import ctypes, struct
        import framemeter as fm

        vulkan, instance = ctypes.CDLL("libvulkan.so.1"), ctypes.c_void_p()
        assert vulkan.vkCreateInstance(struct.pack("i60x", 1), None, ctypes.byref(instance)) == 0
        count, device = ctypes.c_uint(1), ctypes.c_void_p()
        vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), ctypes.byref(device))
        fm.frame()
        for frame in range(6):
            kind, result = 99_999 if frame == 3 else 37, ctypes.create_string_buffer(64)
            vulkan.vkGetPhysicalDeviceFormatProperties(device, kind, result)
            fm.frame()
    """)
    assert programs.run("--validate", "game.py").stdout == ""
    validation = programs.report()["graphics"]["validation"]
    [message] = validation["messages"]
    assert validation["active"] and message["frames"] == [3]
    assert "VUID-vkGetPhysicalDeviceFormatProperties-format-parameter" in message["text"]


def test_wgpu_reports_whether_the_layer_was_loaded(programs):
    require_layer()
    run = ("--validate", "--gpu", "--frames", 4, "on_wgpu.py")
    assert "validation layer was active, and gave no messages" in programs.run(*run).stderr
    output = programs.run(*run, env={"VK_LAYER_PATH": str(programs.directory)}).stderr
    assert "was not active" in output and "vulkan-validationlayers" in output
    report = programs.report()
    assert report["frames"]["count"] == 4 and not report["graphics"]["validation"]["active"]
