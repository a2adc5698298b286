"""Read the settings of an RNA struct, to compare or hash them."""

from typing import Any

import numpy as np


def get_property_values(struct: Any) -> list[object]:
    """Return the editable numbers and enum values of a material's style or a modifier."""
    values = []
    for rna_property in struct.bl_rna.properties:
        name = rna_property.identifier
        is_value = (
            rna_property.type in {"BOOLEAN", "ENUM", "FLOAT", "INT"}
            and not rna_property.is_readonly
        )
        is_deprecated = getattr(rna_property, "is_deprecated", False)  # Reading it would warn.
        if is_value and not is_deprecated and name not in {"is_active", "show_expanded"}:
            value = getattr(struct, name)
            values.append(
                np.array(value).tolist() if getattr(rna_property, "is_array", False) else value
            )
    return values
