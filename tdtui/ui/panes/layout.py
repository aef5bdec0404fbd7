"""Where the playground's panes go."""

from collections.abc import Sequence

from tdtui.ui.panes import maps, table
from tdtui.ui.state.arrangement import TALL
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Rect

UPDATE_ROWS = 8
UPDATE_COLUMNS = 76
BACKUP_COLUMNS = 38


def arrange(area: Rect, slots: Sequence[Slot], slot: Slot, names: Sequence[str]) -> dict[str, Rect]:
    """`names` are among map0, map1, table, backup, chart and update. `slot` is the run in focus."""
    if "backup" in names and "table" not in names:
        places = _arranged(area, slots, [{"backup": "table"}.get(name, name) for name in names], BACKUP_COLUMNS)
        if "table" not in places:
            return arrange(area, slots, slot, [name for name in names if not name.startswith("map")])
        return {{"table": "backup"}.get(name, name): rect for name, rect in places.items()}
    return _arranged(area, slots, names, table.wanted_width(slot))


def _arranged(area: Rect, slots: Sequence[Slot], names: Sequence[str], table_width: int) -> dict[str, Rect]:
    shown_maps = [name for name in names if name.startswith("map")]
    sizes = {name: maps.wanted_size(slots[int(name[3])]) for name in shown_maps}
    wishes, rows = (
        {name: size[0] for name, size in sizes.items()},
        max((size[1] for size in sizes.values()), default=11),
    )
    wishes |= {"table": table_width, "backup": BACKUP_COLUMNS, "chart": 44, "update": 62}
    # A map that cannot scroll sideways has its row to itself, if the table would leave it too little.
    whole_row = rows > 13 and sum(wishes[name] for name in (*shown_maps, "table")) > area.width
    top = [*shown_maps, "table"] if "table" in names and len(shown_maps) < 2 and not whole_row else shown_maps
    bottom = [name for name in names if name not in top]
    if whole_row and len(top) == 1 and bottom == ["table", "update"]:
        return dict(zip([*top, "update"], area.split_rows(area.height - UPDATE_ROWS + 1), strict=False))
    in_one_row = (
        bottom != ["update"] and not whole_row and (area.height < 19 or (len(names) == 2 and len(shown_maps) == 1))
    )
    if not top or not bottom or in_one_row:
        return _row(area, [*top, *bottom], wishes)
    if not shown_maps and area.height >= TALL and len(names) == 3:
        top, bottom = [], list(names)
        upper, lower = area._replace(height=0), area
    elif bottom == ["update"]:
        # A planner has a line for each action.
        longer = any(slot.run.unit == "sweep" and slot.run.world.n_actions > 4 for slot in slots)
        upper, lower = area.split_rows(area.height - UPDATE_ROWS + (1 if area.height < 19 else -longer))
    else:
        share = 0.5 if len(bottom) > 2 else 0.6
        upper, lower = area.split_rows(
            max(rows, int(area.height * share)) if area.height >= 24 else min(rows, area.height - 6)
        )
    places = _row(upper, top, wishes)
    if set(bottom) != {"table", "chart", "update"}:
        return places | _row(lower, bottom, wishes)
    places["table"], rest = _row(lower, ["table", "update"], wishes).values()
    places["chart"], places["update"] = rest.split_rows(rest.height - max(UPDATE_ROWS, rest.height // 3))
    return places


def _row(area: Rect, names: Sequence[str], wishes: dict[str, int]) -> dict[str, Rect]:
    places = {}
    for place, name in enumerate(names):
        rest = names[place + 1 :]
        total = wishes[name] + sum(wishes[each] for each in rest)
        width = round(area.width * wishes[name] / total)
        if "table" in (name, *rest) and len(rest) == 1:
            # The table gets what its columns need and a little of what is spare; pictures and charts take the rest.
            spare, least = area.width - total, max(32, min(total - wishes["table"], area.width - 38))
            needed = wishes["table"] + spare // 4 if spare > 0 else min(wishes["table"], area.width - least)
            width = needed if name == "table" else area.width - needed
        elif (name, *rest) == ("chart", "update"):
            width = max(width, area.width - UPDATE_COLUMNS)
        elif len(rest) == 1 and name.startswith("map"):
            width = max(min(width, area.width - 32), 32)
        places[name], area = area.split_columns(width)
    return places
