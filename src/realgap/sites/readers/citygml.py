"""CityGML 1 to 3. Elements are known by their local names, which the versions share."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.sites.readers import systems
from realgap.sites.readers.content import DOCUMENT_BYTES, INSTANCED, Content, hold
from realgap.sites.readers.polygons import CityObject, Polygon, city_scan

_LINK = "{http://www.w3.org/1999/xlink}href"
_POLYGONS = ("Polygon", "Triangle", "Rectangle", "PolygonPatch")
_MEMBER = re.compile(r".*(Part|Installation|Furniture|Room|Element|Relief)")
_PASSED = ("appearance", "generalizesTo", "relatedTo", "groupMember", "parent", "extent")
_OBJECTS = ("cityObjectMember", "featureMember", "groupMember")
_DEEPEST = 200
_VISITS = 100  # of each element, on average, by way of links


def read(path: Path, topic: str | None) -> Content:
    hold(path.stat().st_size, DOCUMENT_BYTES, "bytes of XML")
    try:
        root = ElementTree.parse(path).getroot()
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are never loaded. Remove them.") from None
    except ElementTree.ParseError as error:
        raise InputError(f"it is not whole XML, and may be cut short: {error}.") from None
    city = _City(root)
    members = [m for m in root.iter() if m.tag in _OBJECTS]
    objects = [city.object(feature) for member in members for feature in member]
    content = Content(city_scan(objects), up="z", crs=city.crs, by_authority=True)
    if city.lost:
        return content.noting(
            f"Left out {several(city.lost, 'link')} to geometry that is not in the file."
        )
    return content


class _City:
    def __init__(self, root: Element) -> None:
        self._named: dict[str, Element] = {}
        self._visits, self.lost = 10**6, 0  # A small file may place a large template often.
        self._instanced = 0
        systems_named: dict[str, None] = {}
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            self._visits += _VISITS
            for key, value in element.items():
                if key.endswith("}id"):
                    self._named[f"#{value}"] = element
                elif key == "srsName":
                    systems_named[value] = None
        self.crs = next(iter(systems_named), None)
        self._system = systems.parsed(self.crs)

    def object(self, feature: Element) -> CityObject:
        found = CityObject(feature.tag, [{}])
        self._gather(feature, found, found.members[0], -1, set(), 0)
        return found

    def _gather(
        self,
        element: Element,
        whole: CityObject,
        member: dict[float, list[Polygon]],
        level: int,
        seen: set[tuple[int, Element]],
        depth: int,
    ) -> None:
        """File what lies in or behind `element` by member and level of detail, each thing once."""
        if depth > _DEEPEST:
            raise InputError(f"it is nested past the limit of {_DEEPEST} levels.")
        for child in self._children(element):
            name = child.tag
            if name in _PASSED or (level, child) in seen:
                continue
            seen.add((level, child))
            if name in _POLYGONS:
                polygons: list[Polygon] = [rings] if (rings := _rings(child)) else []
            elif name == "ImplicitGeometry":
                polygons = self._placed(child, depth)
            else:
                own = member
                if name[0].isupper() and _MEMBER.fullmatch(name):
                    whole.members.append(own := {})
                stated = re.match(r"lod(\d)", name)
                self._gather(
                    child, whole, own, int(stated[1]) if stated else level, seen, depth + 1
                )
                continue
            if polygons:
                member.setdefault(level, []).extend(polygons)

    def _children(self, element: Element) -> Iterator[Element]:
        self._visits -= 1 + len(element)
        if self._visits < 0:
            raise InputError(
                "its links repeat its geometry past the limit. Export it without them."
            )
        yield from element
        if (link := element.get(_LINK)) and not len(element):
            if link in self._named:
                yield self._named[link]
            elif re.search("(?i)surface|geometry|solid", element.tag):
                self.lost += 1

    def _placed(self, element: Element, depth: int) -> list[Polygon]:
        """A template, such as a tree's, moved to its reference point."""
        template, point = CityObject("", [{}]), element.find("referencePoint/Point/pos")
        for relative in element:
            if relative.tag in ("relativeGMLGeometry", "relativeGeometry"):
                self._gather(relative, template, template.members[0], 0, set(), depth + 1)
        polygons = template.members[0].get(0, [])
        self._instanced += len(polygons)
        hold(self._instanced, INSTANCED, "polygons from templates")
        if point is None:
            return []
        matrix = element.findtext("transformationMatrix")
        pose = np.array(matrix.split(), float).reshape(-1, 4)[:3] if matrix else np.eye(4)[:3]
        place = _positions(point)[0]
        if self._system and systems.is_north_first(self._system, place, True):
            pose, east = pose[[1, 0, 2]], 1  # A template is east first, and in metres.
        else:
            east = 0
        if self._system and self._system.is_geographic:
            pose[:2] /= systems.METRES_A_DEGREE
            pose[east] /= np.cos(np.radians(place[1 - east]))
        return [
            [ring @ pose[:, :3].T + pose[:, 3] + place for ring in polygon] for polygon in polygons
        ]


def _rings(polygon: Element) -> list[Array]:
    """The outline and the holes, without the corner that closes each."""
    rings = []
    for boundary in polygon:
        lists = [
            _positions(e) for e in boundary.iter() if e.tag in ("posList", "pos", "coordinates")
        ]
        if lists:
            ring = lists[0] if len(lists) == 1 else np.vstack(lists)
            ring = ring[:-1] if len(ring) and (ring[0] == ring[-1]).all() else ring
            if len(ring) >= 3:
                rings.append(ring)
            elif not rings:
                break
    return rings


def _positions(element: Element) -> Array:
    numbers = np.array((element.text or "").replace(",", " ").split(), float)
    if element.get("srsDimension") == "2":
        return np.pad(numbers.reshape(-1, 2), ((0, 0), (0, 1)))
    if len(numbers) % 3:
        raise InputError(f"a {element.tag} has {len(numbers)} numbers, which are not in threes.")
    return numbers.reshape(-1, 3)
