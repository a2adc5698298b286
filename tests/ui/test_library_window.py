"""Export and import of models through the file browser."""

import shutil
import tempfile


async def test_a_subject_keeps_its_name_through_export_and_import(window):
    library = window.import_module("ui.model_library").get_library("subject")
    name = "猫 v1.2: left/right"
    user_path = library.get_unused_path(name)
    user_path.parent.mkdir(parents=True)
    shutil.copyfile(library.get_path("cat"), user_path)
    with tempfile.TemporaryDirectory() as output_directory:
        await window.invoke_operator("blender_brush.export_model", kind="subject", name=name)
        await window.confirm_file_browser(output_directory)
        library.remove_model(name)

        await window.invoke_operator("blender_brush.import_model", kind="subject", name="cat")
        parameters = (await window.wait_for_file_browser()).screen.areas[0].spaces.active.params
        assert parameters.filename == "", parameters.filename
        parameters.filename = user_path.name
        await window.confirm_file_browser(output_directory)
    assert list(library.list_user_files()) == [name], library.list_user_files()
