"""Sites as MJCF and in their folders."""

import json
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from realgap.errors import InputError
from realgap.sites.mjcf import add_site, site_xml
from realgap.sites.rays import Caster
from realgap.sites.scan import Frame, Scan, Splats, transformed
from realgap.sites.site import Site, Terrain
from realgap.sites.storing import load_site, save_site, versions


def some_site(seed=0):
    random = np.random.default_rng(seed)
    turns = Rotation.random(3, random).as_quat()
    splats = Splats(np.ones((3, 3)), turns, np.full(3, 0.5))
    return Site(
        Terrain((-3.0, -2.0), 1.0, random.uniform(-3, -2, (5, 7))),
        boxes=np.hstack([random.normal(size=(3, 3)), random.uniform(0.1, 0.5, (3, 3)), turns]),
        hulls=tuple(random.normal(random.normal(size=3), 0.4, (n, 3)) for n in (4, 9)),
        frame=Frame((500000.0, 5400000.0, 0.0), "EPSG:32632"),
        points=np.eye(3),
        cell=0.05,
        look=Scan(np.eye(3), colours=np.eye(3, dtype=np.uint8), splats=splats),
    )


def downward(count=100):
    origins = np.random.default_rng(0).uniform([-2, -1, 4], [2, 1, 4], (count, 3))
    return origins, np.array([0.06, 0.08, -np.sqrt(0.99)])


def plain_rays(model, origins, direction):
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    return [mujoco.mj_ray(model, data, origin, direction, None, 1, -1, None) for origin in origins]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.floats(-3, 3))
def test_mujocos_rays_agree_with_the_triangles(seed, yaw):
    site, (origins, direction), pose = some_site(seed), downward(), np.eye(4)
    expected = pytest.approx(Caster(site.triangles).cast(origins, direction).distances, abs=1e-3)
    model = mujoco.MjModel.from_xml_string(site_xml(site))
    assert plain_rays(model, origins, direction) == expected
    assert model.nbody == 1
    assert all(model.geom(i).name.startswith("site.") for i in range(model.ngeom))
    pose[:3] = np.column_stack([Rotation.from_euler("zx", [yaw, 0.3]).as_matrix(), [9, 2, 1]])
    add_site(spec := mujoco.MjSpec(), site, pose)
    moved = transformed(origins, pose), pose[:3, :3] @ direction
    assert plain_rays(spec.compile(), *moved) == expected
    bare = Caster(site.terrain.triangles()).cast(origins, np.array([0, 0, -1.0])).distances
    assert site.ground_at(origins) == pytest.approx(4 - bare, abs=1e-4)


def test_versions_are_kept_and_come_back_whole(tmp_path):
    first, second = some_site(), Site(floor=0.0, flat=True)
    assert [save_site(site, tmp_path, "<a>").version for site in (first, second)] == [1, 2]
    assert [(v.number, v.pieces, v.note) for v in versions(tmp_path)] == [
        (1, 5, "<a>"),
        (2, 0, "<a>"),
    ]
    newest = load_site(tmp_path / "site.xml")
    assert (newest.version, newest.floor, newest.flat, newest.hulls) == (2, 0, True, ())
    for old in (load_site(tmp_path, 1), load_site(tmp_path / "versions/1/site.xml")):
        assert (old.frame, old.cell, site_xml(old)) == (first.frame, 0.05, site_xml(first))
        assert old.look.splats.turns == pytest.approx(first.look.splats.turns)
    with pytest.raises(InputError, match=r"no version 3\. Its versions: 1, 2"):
        load_site(tmp_path, 3)


def test_an_edit_by_hand_counts_and_is_never_lost(tmp_path):
    site = save_site(some_site(), tmp_path)
    edited = site_xml(site).replace("</worldbody>", '<geom type="box" size="1 2 3"/></worldbody>')
    (tmp_path / "site.xml").write_text(edited)
    loaded = load_site(tmp_path)
    assert (len(loaded.boxes), loaded.frame, loaded.cell) == (4, site.frame, site.cell)
    assert loaded.terrain.heights == pytest.approx(site.terrain.heights, abs=1e-4)
    save_site(loaded, tmp_path)
    assert (tmp_path / "versions/2/replaced.xml").read_text() == edited


def test_any_mjcf_gives_its_fixed_solid_geoms(tmp_path):
    fixed = """<geom type="plane" size="0 0 1" pos="0 0 -1"/><geom size="0.5" pos="1.5 0 0"/>
    <body pos="-1 0 0" euler="0 0 30"><geom type="box" size=".5 .2 .3"/>
    <geom type="cylinder" size=".3 .4" pos="1 0 0"/></body>"""
    others = """<geom size="1" contype="0" conaffinity="0"/><body><joint/><geom size="1"/></body>"""
    page = "<mujoco><worldbody>{}</worldbody></mujoco>".format
    (tmp_path / "room.xml").write_text(page(fixed + others))
    found = Caster(load_site(tmp_path / "room.xml").triangles).cast(*downward()).distances
    expected = plain_rays(mujoco.MjModel.from_xml_string(page(fixed)), *downward())
    assert found == pytest.approx(expected, abs=0.03)
    (tmp_path / "room.xml").write_text(page(others))
    with pytest.raises(InputError, match="xml: it has no fixed geom"):
        load_site(tmp_path / "room.xml")


def test_missing_damaged_and_newer_sites_are_refused(tmp_path):
    for path, message in ((tmp_path / "nowhere", "no such site"), (tmp_path, "holds no site.xml")):
        with pytest.raises(InputError, match=message):
            load_site(path)
    save_site(replace(some_site(), look=None), tmp_path)
    shapes, record = tmp_path / "versions/1/shapes.npz", tmp_path / "versions/1/site.json"
    shapes.write_bytes(shapes.read_bytes()[:300])
    with pytest.raises(InputError, match="npz: damaged"):
        load_site(tmp_path)
    record.write_text(json.dumps({**json.loads(record.read_text()), "version": 99}))
    with pytest.raises(InputError, match="newer than this realgap"):
        load_site(tmp_path)
