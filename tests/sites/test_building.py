"""Building from simulated scans, judged by plain MuJoCo, and from real ones."""

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from realgap.errors import InputError
from realgap.sites import read_scan
from realgap.sites.building import build
from realgap.sites.clouds import thinned
from realgap.sites.distances import distances
from realgap.sites.facets import facets
from realgap.sites.ground import ground_of
from realgap.sites.mjcf import add_site
from realgap.sites.pieces import pieces_of
from realgap.sites.rays import Caster
from realgap.sites.sampling import cell_for
from realgap.sites.scan import Mesh, Scan, Splats
from realgap.sites.shaping import GROUND, STRAY
from realgap.sites.site import Site, Terrain
from realgap.sites.storing import load_site
from realgap.sites.writing import write_cloud

X, Y, Z = np.eye(3)


def sheet(corner, a, b, density=250, noise=0.003):
    random = np.random.default_rng(0)
    shares = random.random((int(density * np.linalg.norm(np.cross(a, b))), 2))
    return corner + shares @ [a, b] + random.normal(0, noise, (len(shares), 3))


def room():
    """A floor and a ceiling, a wall at x = 2 with a doorway from y = 1 to 1.9, and a table."""
    wall = sheet(2 * X, 3 * Y, 2.5 * Z)
    wall = wall[(abs(wall[:, 1] - 1.45) > 0.45) | (wall[:, 2] > 2)]
    legs = [sheet([x, y, 0], 0.04 * X, 0.75 * Z, 2000) for x in (0.3, 1.3) for y in (1, 1.9)]
    lone = [[3, 1, 1.2], [3.5, 2.5, 1.5], [3, 2, -1]]
    level = [sheet(z * Z, 4 * X, 3 * Y) for z in (0, 2.5)]
    return np.vstack([*level, wall, sheet([0.3, 1, 0.75], 1.04 * X, 0.9 * Y), *legs, lone])


def cast(site, origins, direction):
    return Caster(site.triangles).cast(np.array(origins, float), np.array(direction)).distances


def scan_of(*bodies, **more):
    whole = trimesh.util.concatenate(bodies)
    parts = np.repeat(np.arange(len(bodies)), [len(body.faces) for body in bodies])
    mesh = Mesh(np.array(whole.vertices), np.array(whole.faces), parts)
    return Scan(mesh.vertices, mesh=mesh, **more)


@pytest.fixture(scope="module")
def built():
    return build([Scan(room())])


def test_a_room_has_a_level_floor_and_no_stray_points(built):
    assert built.site.terrain is None
    assert built.site.floor == pytest.approx(0, abs=0.003)
    points, classes = built.scans[0].points, built.scans[0].classes
    assert (classes[-3:] == STRAY).all()
    assert np.mean(classes[abs(points[:, 2]) < 0.01] == GROUND) > 0.99
    assert not (classes[points[:, 2] > 0.2] == GROUND).any()
    assert np.quantile(built.distances, 0.95) < 0.015
    assert len(built.site.pieces) < 100


def test_walls_are_whole_and_doorways_and_tables_are_open(built):
    y, z = np.mgrid[0.1:2.9:0.02, 0.01:2.4:0.02].reshape(2, -1)
    hit = cast(built.site, np.column_stack([0 * y + 1.6, y, z]), X)
    outside = np.maximum(abs(y - 1.45) - 0.45, z - 2)
    assert np.mean(abs(hit[outside > 0.05] - 0.4) < 0.02) > 0.995
    assert np.isinf(hit[outside < -0.12]).all()
    under = [(0.8, 0, height) for height in (0.1, 0.3, 0.55)]
    assert np.isinf(cast(built.site, under, Y)).all()
    assert cast(built.site, [(0.8, 1.4, 0.2), (3, 1, 1)], Z) == pytest.approx([0.55, 1.5], abs=0.02)


def test_bodies_rest_on_it_and_are_stopped_by_it(built):
    spec = mujoco.MjSpec.from_string(
        """<mujoco><default><geom contype="0" conaffinity="0"/><mesh scale="2 2 2"/></default>
        <worldbody>
        <body pos="0.8 1.4 1.2"><freejoint/><geom type="box" size=".1 .1 .1" contype="1"/></body>
        <body pos="1.7 0.5 0.1"><freejoint/><geom size=".1" contype="1"/></body>
        <body pos="1.7 1.45 0.1"><freejoint/><geom size=".1" contype="1"/></body>
        </worldbody></mujoco>"""
    )
    add_site(spec, built.site)
    data = mujoco.MjData(model := spec.compile())
    data.qvel[[6, 12]] = 2
    mujoco.mj_step(model, data, 500)
    assert data.xpos[1] == pytest.approx([0.8, 1.4, 0.85], abs=0.03)
    assert data.xpos[2, 0] < 1.92 < 2.5 < data.xpos[3, 0]


def test_reflections_under_the_floor_and_far_returns_leave_it_level():
    mirrored, far = sheet([2.6, 0.6, -1.2], 0.8 * X, 0.8 * Y), sheet(3000 * (X + Y), X / 5, Y / 5)
    points = np.vstack([room(), mirrored, far[:6]])
    ground = ground_of(points, 0.06)
    assert ground.surface.cell < 0.2
    assert ground.surface.at(mirrored) == pytest.approx(0, abs=0.02)


def test_a_ceiling_is_never_the_ground():
    points = room()
    site = build([Scan(points[points[:, 2] > 0.3])], pieces=30).site
    assert site.ground_at(np.array([3.0, 1])) < 0.8


def test_stairs_keep_their_steps():
    treads = [sheet([2 + 0.3 * i, 0, 0.17 * (i + 1)], 0.3 * X, Y, 1000) for i in range(6)]
    risers = [sheet([2 + 0.3 * i, 0, 0.17 * i], 0.17 * Z, Y, 1000) for i in range(6)]
    site = build([Scan(np.vstack([sheet(X, X, Y, 1000), *treads, *risers]))]).site
    found = 2 - cast(site, [(2.15 + 0.3 * i, 0.5, 2) for i in range(6)], -Z)
    assert found == pytest.approx(0.17 * np.arange(1, 7), abs=0.02)


def test_a_closed_room_in_a_mesh_is_hollow():
    (shell := trimesh.creation.box([4, 4, 2])).invert()
    assert len(facets(scan_of(shell).mesh)) == 6


def test_the_count_of_pieces_is_bounded_and_the_same_each_time():
    bush = np.random.default_rng(0).normal(size=(1500, 3))
    (hulls, coarse), again = (pieces_of(bush, 0.05, 12) for _ in range(2))
    assert coarse
    assert len(hulls) == 12
    assert np.array_equal(np.vstack(hulls), np.vstack(again.hulls))


def test_the_space_between_a_lidars_rings_is_filled():
    y, z = np.mgrid[0:2:0.02, 0:1.6:0.3].reshape(2, -1)
    site = Site(hulls=pieces_of(np.column_stack([0 * y, y, z]), 0.04).hulls)
    hit = cast(site, [(-1, 1, height) for height in np.arange(0.05, 1.5, 0.05)], X)
    assert hit == pytest.approx(1, abs=0.01)


def test_the_cell_grows_past_the_noise():
    fine, noisy = (cell_for(sheet(0 * X, 3 * X, 0.5 * Y + 0.2 * Z, 6e4, n)) for n in (0, 0.01))
    assert fine < 0.01 < 0.02 < noisy < 0.1


def test_from_the_air_roofs_stand_on_the_ground_and_trees_do_not():
    land = sheet(0 * X, 60 * X, 60 * Y, 1.5, 0.02)
    land[:, 2] += 0.1 * land[:, 0] + np.sin(land[:, 1] / 8)
    roof = (abs(land[:, :2] - 20) < 8).all(axis=1)
    land[roof, 2] = 10
    crown = np.random.default_rng(0).normal([45, 45, 14], 1.5, (200, 3))
    built = build([Scan(np.vstack([land, crown]))])
    assert np.mean((built.scans[0].classes[: len(land)] == GROUND) == ~roof) > 0.99
    assert built.site.ground_at(np.array([45.0, 10])) == pytest.approx(4.5 + np.sin(1.25), abs=0.1)
    front = cast(built.site, [(x, 0, 5) for x in np.arange(14, 26, 0.5)], Y)
    assert np.median(front) == pytest.approx(12, abs=1.5 * built.site.cell)
    assert front.max() < 15
    assert np.isinf(cast(built.site, [(45, 30, 7)], Y))


def test_a_scans_own_ground_class_is_trusted_unless_told_otherwise():
    land = sheet(0 * X, 40 * X, 40 * Y, 1)
    land[(abs(land[:, :2] - 20) < 5).all(axis=1), 2] = 4
    scan, middle = Scan(land, classes=np.full(len(land), GROUND)), np.array([20.0, 20])
    assert build([scan]).site.ground_at(middle) == pytest.approx(4, abs=0.1)
    assert build([scan], ground="find").site.ground_at(middle) == pytest.approx(0, abs=0.1)
    assert build([scan], ground="none").count(GROUND) == 0


def test_a_mesh_keeps_its_faces_and_its_yard():
    yard = trimesh.creation.annulus(2, 3, 4, sections=8).apply_translation([0, 0, 7])
    block = trimesh.creation.box(bounds=[[10, 0, 6], [12, 3, 9]])
    scan = scan_of(yard, block, format="CityGML")
    site = build([scan], cell=0.5).site
    assert len(site.pieces) == 4 * 8 + 1
    aims = np.random.default_rng(0).normal(size=(500, 3))
    aims /= np.linalg.norm(aims, axis=1, keepdims=True)
    for origin in ([0, 0, 7], [7, 1, 8]):
        expected = Caster(scan.mesh).cast(np.array(origin), aims).distances
        assert cast(Site(hulls=site.hulls), origin, aims) == pytest.approx(expected, abs=1e-3)
    assert site.ground_at(np.array([[0.0, 0], [11, 1.5]])) == pytest.approx([5, 6], abs=0.15)


def test_a_mesh_past_the_limit_on_pieces_is_taken_as_points():
    ring = trimesh.creation.torus(1, 0.3, major_sections=16, minor_sections=8)
    built = build([scan_of(ring)], cell=0.08, pieces=60, ground="none")
    assert len(built.site.pieces) <= 60
    assert "taken as points" in built.notes[0]
    assert np.isinf(cast(built.site, [(0, 0, 2)], -Z))
    assert np.median(built.distances) < 0.03


def test_splats_give_the_shape_and_the_colours_but_haze_gives_neither():
    points = np.vstack([sheet(x * X, Y, Z, 600) for x in (0, 1, 2)])
    which, count = points[:, 0].round().astype(int), len(points)
    splats = Splats(
        np.full((count, 3), 0.01), np.tile([1.0, 0, 0, 0], (count, 1)), (which != 1) * 0.9
    )
    site = build([Scan(points, colours=np.uint8(255 * np.eye(3)[which]), splats=splats)]).site
    assert cast(site, [(0.5, 0.5, 0.5)], X) == pytest.approx(1.5, abs=0.02)
    assert len(site.look.splats.sizes) == count
    add_site(spec := mujoco.MjSpec(), site)
    assert spec.geoms[0].name == "site.floor"
    for geom in spec.geoms[1:]:
        assert geom.rgba[:3] == pytest.approx(np.eye(3)[round(geom.pos[0])])


def test_distances_against_the_closed_form_for_a_box():
    points = np.random.default_rng(0).uniform(-3, 3, (500, 3))
    beyond = abs(points) - (1, 2, 0.5)
    expected = abs(np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(max=0))
    found = distances(points, Site(boxes=np.array([[0, 0, 0, 1, 2, 0.5, 1, 0, 0, 0.0]])))
    assert (found > expected - 1e-9).all()
    assert np.mean(found < expected + 1e-6) > 0.95


@pytest.mark.parametrize(
    "points",
    [
        np.outer(np.arange(30), X),
        np.outer(np.arange(30), Z),
        sheet(0 * X, X, Y, 12, 0),
        sheet(0 * X, X, Z, 50, 0),
    ],
    ids=["a line", "a post", "a dozen points", "a wall"],
)
def test_degenerate_clouds_give_a_model_that_compiles(points):
    built = build([Scan(points)])
    add_site(spec := mujoco.MjSpec(), built.site)
    assert spec.compile().ngeom > 0
    assert np.median(built.distances) <= built.site.cell / 2


@pytest.mark.parametrize(
    ("scans", "settings", "message"),
    [
        ([], {}, "at least one"),
        ([Scan(np.eye(3))], {}, "too few points"),
        ([Scan(np.ones((50, 3)))], {}, "too few points"),
        ([Scan(np.eye(3))], {"cell": float("nan")}, "the cell is nan"),
        ([Scan(sheet(0 * X, X, Y))], {"cell": 5}, "too large for a scan"),
        ([Scan(np.eye(3))], {"pieces": 0}, "limit on pieces"),
        ([Scan(np.eye(3))], {"ground": "fnd"}, 'Did you mean "find"'),
        ([Scan(np.eye(3)), Scan(np.eye(3), flat=True)], {}, "one is flat"),
    ],
)
def test_bad_input(scans, settings, message):
    with pytest.raises(InputError, match=message):
        build(scans, **settings)


def test_the_command(cli, tmp_path):
    points = room()
    write_cloud(tmp_path / "room.pcd", points[thinned(points, 0.12)])
    status, result, _ = cli("site", "build", tmp_path / "room.pcd", "--out", tmp_path, "--json")
    assert (status, result["ground"], result["version"]) == (0, "floor", 1)
    assert result["distance"]["median"] < 0.015
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "site.xml")).ngeom == result["pieces"] + 1
    assert len(load_site(tmp_path).pieces) == result["pieces"]
    assert (tmp_path / "site.png").read_bytes().startswith(b"\x89PNG")
    split = tmp_path / "classified.laz"
    assert np.sum(read_scan(split).classes == GROUND) == result["points"]["ground"] > 500
    status, _, error = cli("site", "build", split, "--out", tmp_path)
    assert status == 2
    assert "would be overwritten" in error


def test_real_city_model(data):
    scan = read_scan(data / "sites/city/52397519_bldg_6697_op.gml")
    hulls, middles = facets(scan.mesh), scan.mesh.vertices[scan.mesh.faces].mean(axis=1)
    above = np.column_stack([middles[:, :2] + 0.013, np.full(len(middles), 100)])
    expected = Caster(scan.mesh).cast(above, -Z).distances
    assert np.mean(np.isclose(cast(Site(hulls=tuple(hulls)), above, -Z), expected, atol=0.03)) > 0.9
    assert np.ptp(np.vstack(hulls), axis=0) == pytest.approx(np.ptp(scan.points, axis=0), abs=0.05)


@pytest.mark.parametrize("name", ["samp11", "samp52"])
def test_real_terrain(data, name):
    scan = read_scan(data / f"sites/terrain/{name}-utm.pcd")
    reference = read_scan(data / f"sites/terrain/{name}-utm-ground.pcd", frame=scan.frame)
    truth = KDTree(reference.points).query(scan.points)[0] < 1e-3
    agrees = ground_of(scan.points, cell_for(scan.points)).holds(scan.points) == truth
    assert min(agrees[truth].mean(), agrees[~truth].mean()) >= 0.88


def test_noise_and_scattered_returns_leave_the_floor_and_the_air_clear():
    random = np.random.default_rng(0)
    surfaces = np.vstack([sheet(0 * X, 3 * X, 3 * Y, 1200, 0.025), sheet(0 * X, 3 * Y, Z, 1200)])
    site = build([Scan(np.vstack([surfaces, random.uniform([1, 0, 1], [7, 6, 5], (150, 3))]))]).site
    assert site.floor == pytest.approx(0, abs=0.005)
    assert sum(piece[:, 0].max() > 0.3 for piece in site.pieces) < 5


@pytest.mark.parametrize("kind", ["slab", "sheet", "hill"])
def test_a_meshs_own_floor_or_land_is_the_ground(kind):
    land = Terrain(
        (0, 0), 0.5, np.ones((13, 13)) + (kind == "hill") * np.sin(np.arange(13) / 4) / 3
    )
    floor = trimesh.Trimesh((mesh := land.triangles()).vertices, mesh.faces)
    if kind == "slab":
        floor = trimesh.creation.box(bounds=[[0, 0, 0.8], [6, 6, 1]])
    crate = trimesh.creation.box(bounds=[[2, 2, 1], [3, 3, 2.5]])
    site = build([scan_of(floor, crate)], cell=0.1).site
    places = np.array([[0.7, 1], [4, 5], [5.5, 0.5]])
    assert site.ground_at(places) == pytest.approx(land.at(places), abs=0.01)
    assert len(site.pieces) == 1


def test_a_slab_that_is_taken_as_points_has_its_ground_on_top():
    slab = trimesh.creation.box(bounds=[[0, 0, -0.3], [3, 3, 0]])
    posts = [trimesh.creation.box(bounds=[[x, 1, 0], [x + 0.2, 1.2, 1]]) for x in (1, 2)]
    assert build([scan_of(slab, *posts)], cell=0.1, pieces=2).site.floor == pytest.approx(
        0, abs=0.01
    )


@pytest.mark.parametrize("thickness", [0.05, 0.075])
def test_a_thin_wall_that_is_seen_from_both_sides_has_no_holes(thickness):
    faces = [sheet((0.013 + y) * Y, 1.5 * X, Z, 1000) for y in (0, thickness)]
    hulls = pieces_of(np.vstack([*faces, sheet(5 * Z, 2 * X, 2 * Y, 750)]), 0.05).hulls
    x, z = np.mgrid[0.1:1.4:0.02, 0.1:0.9:0.02].reshape(2, -1)
    assert cast(Site(hulls=hulls), np.c_[x, 0 * x - 1, z], Y) == pytest.approx(1.013, abs=0.03)
    assert len(hulls) < 20


def test_a_lone_object_keeps_its_top_and_a_split_level_building_stands_on_both():
    assert build([scan_of(trimesh.creation.box([1, 1, 0.2]))]).site.floor == pytest.approx(-0.1)
    wings = [[[0, 0, 0], [20, 20, 12]], [[20, 0, 3], [50, 20, 12]], [[-3, 0, 4], [0, 3, 5]]]
    whole = trimesh.util.concatenate([trimesh.creation.box(bounds=wing) for wing in wings])
    site = build([scan_of(whole, format="CityGML")], cell=1).site
    assert site.ground_at(np.array([[50.0, 0], [0, 20]])) == pytest.approx([3, 0], abs=0.1)
    assert site.ground_at(np.array([-3.0, 0])) < 1  # a canopy is no foot
