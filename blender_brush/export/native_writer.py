"""Write one frame of a shot with Blender's FBX or USD exporter, from temporary objects."""

from contextlib import ExitStack
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Context, Material, Mesh

from ..scene.mesh_geometry import create_triangle_mesh
from ..scene.temporary_data import create_temporary_collection
from .capture import InkShape, Shot
from .ink_baking import BakedInk, TexturedDrawing


def write_fbx_or_usd(context: Context, shot: Shot, ink: BakedInk, path: Path) -> None:
    """Write the shot's first frame. Textures are saved beside `path`, and embedded in it."""
    with ExitStack() as stack:
        # The exporters take names from the objects, so the originals lend theirs.
        for original in {key[1] for key in shot.tracks if key[1].is_editable}:
            stack.callback(setattr, original, "name", original.name)
            original.name = "Exported"
        collection, temporary_ids = stack.enter_context(create_temporary_collection(context))
        materials = []
        for index, png in enumerate(ink.textures):
            texture_path = path.with_name(f"ink_{index}.png")
            texture_path.write_bytes(png)
            materials.append(_create_textured_material(texture_path, temporary_ids))
        for track in shot.tracks.values():
            data = track.states[0].shape
            if isinstance(data, InkShape):
                drawing = ink.drawings[data.drawing_index]
                data = _create_ink_mesh(track.name, data, drawing)
                temporary_ids.append(data)
                data.materials.append(materials[drawing.texture_index])
            obj = bpy.data.objects.new(track.name, data)
            temporary_ids.append(obj)
            obj.matrix_world = track.states[0].matrix
            collection.objects.link(obj)
        context.view_layer.update()
        options = {"filepath": str(path), "collection": collection.name}
        if path.suffix == ".fbx":
            bpy.ops.export_scene.fbx(
                **options, path_mode="COPY", embed_textures=True, bake_anim=False
            )
        else:
            bpy.ops.wm.usd_export(**options, convert_world_material=False)


def _create_ink_mesh(name: str, shape: InkShape, drawing: TexturedDrawing) -> Mesh:
    reveal_uvs = np.column_stack([drawing.reveal_times, np.zeros(len(drawing.uvs))])
    uv_maps = {"UVMap": drawing.uvs, "Reveal": reveal_uvs}
    positions = shape.positions[drawing.vertex_indices]
    return create_triangle_mesh(name, positions, drawing.triangles, uv_maps)


def _create_textured_material(texture_path: Path, temporary_ids: list[ID]) -> Material:
    """Return a matte Principled material, the only kind that both exporters convert."""
    material = bpy.data.materials.new("Ink")
    temporary_ids.append(material)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(texture_path))
    temporary_ids.append(texture.image)
    texture.extension = "EXTEND"
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    inputs = {socket.identifier: socket for socket in shader.inputs}
    tree.links.new(texture.outputs[0], inputs["Base Color"])
    tree.links.new(texture.outputs[1], inputs["Alpha"])
    inputs["Roughness"].default_value = 1
    inputs["Specular IOR Level"].default_value = 0
    return material
