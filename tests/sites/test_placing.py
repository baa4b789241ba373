"""A robot in a site: where it stands, what varies, and driving about."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap import sites
from realgap.effects import Contact
from realgap.examples import navigate
from realgap.parameters import Randomness
from realgap.sensors import Lidar
from realgap.sites.floor import Floor
from realgap.sites.layout import parse_layout
from realgap.sites.site import Terrain
from realgap.tasks import Navigate, run_episodes
from realgap.tasks.cases import draw_cases

EXAMPLE = Path(navigate.__file__).parent
LEFT, RIGHT, X = "actuator.left.ctrl", "actuator.right.ctrl", "body.base.position[x]"
AHEAD = "mount.laser.range[2]"
KEYS = Randomness.seeded(0, 12)


def box(x, y, half_x, half_y):
    return [x, y, 1, half_x, half_y, 1, 1, 0, 0, 0]


# Two rooms of 4 by 4 m, with a door from y = 2.5 to 3.5, and a cupboard.
ROOMS = sites.Site(
    floor=0.0,
    boxes=np.array(
        [
            *(box(4, y, 4, 0.05) for y in (0, 4)),
            *(box(x, 2, 0.05, 2) for x in (0, 8)),
            box(4, 1.25, 0.05, 1.25),
            box(4, 3.75, 0.05, 0.25),
            box(3, 0.5, 0.2, 0.3),
        ]
    ),
)
PLACES = {"west": [1, 1], "east": [7, 1]}


@pytest.fixture(scope="module")
def rover():
    laser = Lidar("laser", beams=4)  # behind, right, ahead and left
    model = rg.read_model(EXAMPLE / "rover.xml")
    return rg.Robot(model, [LEFT, RIGHT], ["joint.left.velocity"], effects=[laser])


def follow(measured):
    x, y = measured["goal.waypoint[x]"], measured["goal.waypoint[y]"]
    off, far = np.arctan2(y, x), np.hypot(x, y)
    ahead, turn = 12 * np.cos(off).clip(0) ** 4 * (3 * far).clip(0, 1), 5 * off * (far > 0.1)
    return {LEFT: ahead - turn, RIGHT: ahead + turn}


def test_the_robot_stands_at_its_start_on_the_ground(rover):
    hill = sites.Site(Terrain((-5, -5), 1.0, np.full((11, 11), 3.0)))
    twin = sites.place(rover, hill, start=[1, 2, np.pi / 2])
    true = rg.Worlds(twin.robot).advance({LEFT: 10, RIGHT: 10}, 100).true
    x, y, z = (true[f"body.base.position[{axis}]"][0, -1] for axis in "xyz")
    assert (x, z) == pytest.approx((1, 3.05), abs=0.03)
    assert y == pytest.approx(2 + 2 * 0.5, abs=0.15)


def test_the_ground_keeps_the_friction_of_the_models_own_floor(model_of):
    icy = """<mujoco><option gravity="3 0 -9.81"/><default><geom friction="0.1"/></default>
    <worldbody><geom name="ice" type="plane" size="0 0 1" friction="0.2"/>
    <body name="base" pos="0 0 0.1"><freejoint/><geom type="box" size=".2 .2 .1"/></body>
    </worldbody></mujoco>"""
    twin = sites.place(rg.Robot(model_of(icy)), ROOMS, start=[1, 2])
    slid = rg.Worlds(twin.robot).advance({}, 500).true[X][0, -1] - 1
    assert slid == pytest.approx((3 - 0.2 * 9.81) / 2, rel=0.05)


def test_a_moved_object_replaces_its_scan_and_is_both_seen_and_hit(rover):
    cupboard = {"at": [3, 0.5], "size": [0.4, 0.6]}
    twin = sites.place(rover, ROOMS, start=[1, 0.5], objects={"cupboard": cupboard})
    values = {
        "object.cupboard.shift[x]": np.array([0, -0.5, 0, 0]),
        "object.cupboard.shift[y]": np.array([0, 0, 2, 0]),
        "object.cupboard.turn": np.array([0, 0, 0, np.pi / 2]),
    }
    worlds, gaps = rg.Worlds(twin.robot, values), [1.8, 1.3, 2.95, 1.7]
    assert worlds.reset().measured[AHEAD][:, 0] == pytest.approx(gaps, abs=1e-3)
    stopped = worlds.advance({LEFT: 10, RIGHT: 10}, 400).true[X][:, -1]
    assert stopped == pytest.approx(1 + np.array(gaps) - 0.17, abs=0.02)


def test_a_passage_closes_from_its_first_end(rover):
    twin = sites.place(rover, ROOMS, start=[3, 3], passages={"door": [[4, 2.5], [4, 3.5]]})
    worlds = rg.Worlds(twin.robot, {"passage.door.blocked": np.array([0, 0.4, 0.6, 1])})
    assert worlds.reset().measured[AHEAD][:, 0] == pytest.approx([4.95, 4.95, 0.95, 0.95], abs=1e-3)


def test_an_area_gives_its_pieces_a_surface(rover):
    pane = {"pane": {"at": [4, 1.25], "size": [0.3, 2.5], "surface": "glass"}}
    twin = sites.place(rover, ROOMS, start=[3, 2], areas=pane)
    worlds = rg.Worlds(twin.robot, {"sensor.laser.range.glass": np.array([0, 1.0])})
    seen, missed = worlds.reset().measured[AHEAD][:, 0]
    assert seen == pytest.approx(0.95, abs=1e-3) and missed > 4.9


def test_clutter_varies_and_keeps_clear_of_walls_and_places(rover):
    twin = sites.place(rover, ROOMS, start=[1, 1], places=PLACES, clutter=3)
    drawn = twin.randomized({"site.clutter.count": 2}).spread.draw(50)
    values = rg.Worlds(twin.robot, drawn).values
    x, y, z = (values[f"object.clutter2.position[{axis}]"] for axis in "xyz")
    assert len(np.unique(x + 10 * y)) > 40 and (z > 0).mean() > 0.9
    first = values["object.clutter1.position[x]"], values["object.clutter1.position[y]"]
    assert np.hypot(x - first[0], y - first[1])[z > 0].min() > 0.8
    assert (values["object.clutter3.position[z]"] < -10).all()
    assert (abs(y - 2) < 1.45).all() and (np.hypot(abs(x - 4) - 3, y - 1) > 0.5).all()


def test_a_route_goes_through_the_door_and_a_narrow_one_is_refused():
    floor = Floor(ROOMS, (), (1, 1), PLACES, 0.17, 0.2)
    shortest = 2 * np.hypot(3, 2.5 + 0.17 - 1)
    assert shortest < floor.lengths[0, 1] < 1.1 * shortest
    with pytest.raises(rg.InputError, match='cannot get from the start to the place "east"'):
        _ = Floor(ROOMS, (), (1, 1), PLACES, 0.5, 0.2).places


@pytest.mark.parametrize("yaw", (0.0, 0.03, 0.4, 1.2))
def test_no_route_slips_through_a_thin_wall(yaw):
    wall = [0, 0, 1, 30, 0.002, 1, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]
    across = 0.5 * np.array([-np.sin(yaw), np.cos(yaw)])
    floor = Floor(sites.Site(boxes=np.array([wall, box(0, 9, 0.1, 0.1)])), (), across, {}, 0.1, 0.2)
    along = np.linspace(-5, 5, 500)[:, None] * [np.cos(yaw), np.sin(yaw)]
    assert floor.clearance.flat[floor.cells(*along.T)].max() < 1.5 * floor.cell


def test_a_follower_arrives_unless_the_door_is_shut(rover):
    door = {"door": [[4, 2.5], [4, 3.5]]}
    twin = sites.place(rover, ROOMS, start=[1, 1], places=PLACES, passages=door)
    task, keys = Navigate(route=10, lookahead=0.4, localisation=0), KEYS[:4]
    cases = draw_cases(task, twin, keys, {"passage.door.blocked": np.array([0, 0, 1, 1.0])})
    done = run_episodes(follow, task, twin, cases)
    assert done.success.tolist() == [True, True, False, False]
    assert (done.seconds[2:] < 12).all()  # it touched the door, and did not merely run out of time
    rg.Scenario.of(cases, 3, "shut").case(twin, task.seconds)


def test_a_robot_on_slides_navigates_too(model_of):
    puck = """<mujoco><option timestep="0.02" integrator="implicitfast"/><worldbody>
    <body name="base" pos="0.3 0 0.1"><joint name="x" type="slide" axis="1 0 0"/>
    <joint name="y" type="slide" axis="0 1 0"/><joint name="yaw"/><geom size="0.09"/>
    <site name="s"/></body></worldbody><actuator>
    <velocity name="x" site="s" gear="1 0 0 0 0 0" kv="50"/>
    <velocity name="y" site="s" gear="0 1 0 0 0 0" kv="50"/></actuator></mujoco>"""
    puck = puck.replace('type="slide"', 'type="slide" damping="50"')
    robot = rg.Robot(model_of(puck), ["actuator.x.ctrl", "actuator.y.ctrl"])
    twin = sites.place(robot, ROOMS, start=[1, 1, 1.0], places=PLACES)

    def slide(measured):
        return {f"actuator.{a}.ctrl": 6 * measured[f"goal.waypoint[{a}]"] for a in "xy"}

    task = Navigate(route=10, lookahead=0.3, limit=1, localisation=0, seconds=16)
    assert run_episodes(slide, task, twin, KEYS[:4]).success.all()


@pytest.mark.parametrize(
    ("event", "least", "most"),
    [
        (rg.Event("lost_link", area="middle", size=0), 1.5, 1.65),
        (rg.Event("lost_link", area="elsewhere", size=0), 2.3, 2.6),
        (rg.Event("slippery_patch", area="middle", size=0), 2.9, 3.6),  # so it cannot brake there
    ],
)
def test_an_event_acts_only_in_its_area(rover, event, least, most):
    class Drive(rg.Task):
        def reward(self, state, commands):
            return 1.0

        def start(self, randomness):
            return {"goal.until": 3.0}

        def goals(self, state):
            return {"goal.speed": 10.0 * (state["world.time"] < state["goal.until"])}

        given = property(lambda self: {"goal.speed": "rad/s"})

    areas = {
        "middle": {"at": [2.5, 3], "size": [2, 1]},
        "elsewhere": {"at": [2, 1], "size": [1, 1]},
    }
    gripping = replace(rover, effects=[Contact("left"), Contact("right")])
    twin = sites.place(gripping, ROOMS, start=[1, 3], areas=areas)
    task = Drive(rate=20, seconds=5, events=(event,))
    done = run_episodes(
        lambda seen: dict.fromkeys((LEFT, RIGHT), seen["goal.speed"]),
        task,
        twin,
        KEYS[:1],
        trace=True,
    )
    assert least < done.trace[X][0, -1] < most


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start": [1, 2, 90]}, "looks like degrees"),
        ({"start": "dock"}, r"start: expected \[x, y\]"),
        ({"cluter": 3}, 'mean "clutter"'),
        ({"objects": {"desk": {"at": [1, 1]}}}, 'objects "desk": size: expected'),
        ({"areas": {"a": {"at": [1, 1], "size": [1, 1], "surface": "ice"}}}, 'no surface "ice"'),
        ({"passages": {"door": [[1, 1], [1, 1]]}}, "two ends are the same"),
    ],
)
def test_a_wrong_setting_is_explained(settings, cause):
    with pytest.raises(rg.InputError, match=cause):
        parse_layout(settings)


def test_a_start_in_a_wall_and_a_task_without_a_site_are_refused(rover):
    with pytest.raises(rg.InputError, match="starts inside the site"):
        sites.place(rover, ROOMS, start=[4.1, 1])
    with pytest.raises(rg.InputError, match=r"needs a \[site\]"):
        Navigate().prepare(rg.Twin.ideal(rover))


def test_a_project_trains_stresses_and_exports_in_its_site(tmp_path, cli):
    folder = shutil.copytree(EXAMPLE, tmp_path / "project", ignore=shutil.ignore_patterns("_*"))
    text = (folder / "realgap.toml").read_text().partition("\n[site]")[0].replace("36", "4")
    (folder / "realgap.toml").write_text(
        f"""{text}
        [site]
        path = "building.xml"
        start = [7, 2.2]
        places = {{ here = [7, 2.2], there = [7, 3.2] }}
        clutter = 1
        [randomize]
        "site.clutter.count" = {{ choice = [0, 1] }}
        "sensor.laser.range.noise" = 0.01
        [task]
        name = "navigate"
        seconds = 1
        [train]
        method = "cross_entropy"
        rounds = 1
        [stress]
        trials = 8
        """
    )
    status, policy, error = cli("train", folder, "--json")
    assert status == 0, error
    assert policy["training_ranges"]["site.clutter.count"] == [0, 1]
    assert cli("stress", folder)[0] == 0
    assert "a star a goal" in (folder / "out/stress.html").read_text()
    inputs = [signal["name"] for signal in cli("export", folder, "--json")[1]["inputs"]]
    assert inputs[2:] == [
        *(f"mount.laser.range[{k}]" for k in range(4)),
        *(f"goal.waypoint[{axis}]" for axis in "xy"),
    ]


def test_a_urdf_is_freed_and_carries_its_lidar_on_a_link(tmp_path):
    mass = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    solid = f'{mass}</inertial><collision><geometry><box size=".2 .2 .2"/></geometry></collision>'
    (tmp_path / "cart.urdf").write_text(
        f"""<robot name="cart"><link name="footprint"/><link name="base">{solid}</link>
        <link name="laser"/><link name="fan">{mass}</inertial></link>
        <joint name="up" type="fixed"><parent link="footprint"/><child link="base"/>
        <origin xyz="0 0 0.1"/></joint>
        <joint name="on" type="fixed"><parent link="base"/><child link="laser"/>
        <origin xyz="0.1 0 0.2"/></joint>
        <joint name="fan" type="continuous"><parent link="base"/><child link="fan"/></joint>
        </robot>"""
    )
    ROOMS.save(tmp_path / "site")
    text = """model = "cart.urdf"
        effects = [{ name = "lidar", mount = "laser", beams = 4 }]
        commands = { "joint.fan.torque" = "torque" }
        measurements = { "joint.fan.velocity" = "speed" }
        task = { name = "navigate" }
        [site]
        path = "site"
        start = [1, 2]
        height = 0.5
        """

    def varied(text):
        (tmp_path / "realgap.toml").write_text(text)
        project = rg.load(tmp_path / "realgap.toml")
        twin = project.varied(rg.Twin.ideal(project.robot))
        project.task.prepare(twin)
        return twin

    trace = rg.Worlds(varied(f"{text}free = true").robot).advance({}, 500)
    assert trace.true["body.footprint.position[z]"][0, -1] == pytest.approx(0, abs=0.01)
    assert trace.measured[AHEAD][0, -1] == pytest.approx(2.85, abs=0.01)
    with pytest.raises(rg.InputError, match="free = true"):
        varied(text)
    with pytest.raises(rg.InputError, match=r'no mount or body "lazer"\. Did you mean "laser"'):
        varied(text.replace('"laser"', '"lazer"'))


def test_an_object_leaves_what_hangs_above_it(rover):
    lamp = replace(ROOMS, boxes=np.vstack([ROOMS.boxes, [3, 0.5, 2, 0.1, 0.1, 0.1, 1, 0, 0, 0]]))
    cupboard = {"cupboard": {"at": [3, 0.5], "size": [0.4, 0.6, 1]}}
    left = sites.place(rover, lamp, start=[1, 1], objects=cupboard).robot.effects[-1].site.boxes
    assert left[left[:, 0] == 3, 2].tolist() == [2]


def test_a_bodys_contact_rules_over_a_ground_that_only_the_site_brings(model_of):
    slanted = """<mujoco><option gravity="3 0 -9.81"/><worldbody><body name="base" pos="0 0 0.1">
    <freejoint/><geom type="box" size=".2 .2 .1"/></body></worldbody></mujoco>"""
    robot = rg.Robot(model_of(slanted), effects=[Contact("base")])
    twin = sites.place(robot, sites.Site(floor=0.0))
    worlds = rg.Worlds(twin.robot, {"body.base.contact_friction": np.array([1.0, 0.1])})
    assert worlds.advance({}, 500).true[X][:, -1] == pytest.approx([0, (3 - 0.981) / 2], abs=0.1)


def test_a_mat_is_driven_over(rover):
    mat = [4, 3, 0.001, 0.5, 0.5, 0.001, 1, 0, 0, 0]
    site = replace(ROOMS, boxes=np.vstack([ROOMS.boxes, mat]))
    twin = sites.place(rover, site, start=[3, 3], places={"west": [3, 3], "east": [5, 3]})
    assert run_episodes(follow, Navigate(seconds=8), twin, KEYS[:2]).success.all()
