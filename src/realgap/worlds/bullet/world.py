"""One world inside a client: its values, its state and the forces on it."""

from collections.abc import Sequence

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.worlds.bullet.building import STRONG, Built
from realgap.worlds.bullet.client import Client
from realgap.worlds.bullet.layout import Layout
from realgap.worlds.bullet.shapes import frictions
from realgap.worlds.links import inertial, mimics


class World:
    """Bullet has no armature, so each joint in `geared` drives a flywheel through a 1:1 gear.

    The flywheels are fixed to the ground, so they add to the mass matrix's diagonal and to nothing
    else, which is what armature is.

    Bullet's direct solver gets an upper limit wrong, and a gear within one multibody. So flywheels
    turn backwards, and under that solver they have the upper limit as their lower one, and a leader
    drives its follower's flywheel.

    Joints are counted as in the layout. A state is each joint's position and speed, and then each
    free body's pose and speeds, at its centre of mass. Inertias and forces come in the layout's
    `unit`.
    """

    def __init__(self, client: Client, layout: Layout, data: mujoco.MjData, geared: Array) -> None:
        self.client, self._layout = client, layout
        chosen = np.flatnonzero(geared).tolist()
        self._built = built = Built(client, layout, data, len(chosen))
        self._joints = [built.joints[joint] for joint in layout.joints.tolist()]
        self._wheels = {joint: (built.flywheels, k) for k, joint in enumerate(chosen)}
        for joint, wheel in self._wheels.items():
            built.gear(self._joints[joint], wheel, -1.0)
        for follower, leader, factor, _ in mimics(data.model).values():
            if layout.follows[joint := layout.joints.tolist().index(follower)]:
                driven, sign = (self._wheels, -1) if client.direct else (self._joints, 1)
                built.gear(driven[joint], built.joints[leader], sign * factor)
        trees = list(zip(built.trees, layout.trees, strict=True))
        self._jointed = [(body, tree.joints, tree.span) for body, tree in trees if tree.joints]
        self._free = [body for body, tree in trees if tree.base >= 0]
        self.tune(data.model)

    def remove(self) -> None:
        self._built.remove()

    def tune(self, model: mujoco.MjModel) -> None:
        """Take over the masses, the shapes' friction and the limits."""
        change, built, unit = self.client.changeDynamics, self._built, self._layout.unit
        for i, place in built.links.items():
            mass, *_, moments = inertial(model, built.chain[i])
            change(*place, mass=mass / unit, localInertiaDiagonal=(moments / unit).tolist())
        friction = frictions(model, self._layout.pairs) if built.geoms else np.zeros(0)
        for geom, place in built.geoms.items():
            change(*place, lateralFriction=friction[geom])
        for joint in np.flatnonzero(self._layout.limited).tolist():
            low, high = model.jnt_range[self._layout.joints[joint]]
            ranges = [(self._joints[joint], low, STRONG if self.client.direct else high)]
            if self.client.direct:
                ranges.append((self._wheels[joint], -high, STRONG))
            for place, lower, upper in ranges:
                change(*place, jointLowerLimit=lower, jointUpperLimit=upper)
                change(*place, jointLimitForce=STRONG)

    def weigh(self, inertias: Sequence[float]) -> None:
        """Set the flywheel of each joint that has one."""
        for joint, wheel in self._wheels.items():
            self.client.changeDynamics(*wheel, localInertiaDiagonal=[inertias[joint]] * 3)

    def rub(self, friction: Sequence[float]) -> None:
        """Dry friction is a motor that aims at rest with no more than that force."""
        client = self.client
        for body, joints, span in self._jointed:
            mode = client.VELOCITY_CONTROL
            client.setJointMotorControlArray(body, joints, mode, forces=friction[span])

    def place(self, state: Sequence[float]) -> None:
        client, first = self.client, 2 * len(self._joints)
        for joint, place in enumerate(self._joints):
            client.resetJointState(*place, *state[2 * joint : 2 * joint + 2])
        for joint, wheel in self._wheels.items():
            client.resetJointState(*wheel, -state[2 * joint], -state[2 * joint + 1])
        for i, body in enumerate(self._free):
            own = state[first + 13 * i :]
            client.resetBasePositionAndOrientation(body, own[:3], own[3:7])
            client.resetBaseVelocity(body, own[7:10], own[10:13])

    def push(self, forces: Sequence[float]) -> None:
        """For one step: each joint's force, then each free body's force, its point and a torque."""
        client, first = self.client, len(self._joints)
        for body, joints, span in self._jointed:
            mode = client.TORQUE_CONTROL
            client.setJointMotorControlArray(body, joints, mode, forces=forces[span])
        for i, body in enumerate(self._free):
            own = forces[first + 9 * i : first + 9 * i + 9]
            client.applyExternalForce(body, -1, own[:3], own[3:6], client.WORLD_FRAME)
            client.applyExternalTorque(body, -1, own[6:], client.WORLD_FRAME)

    def state(self) -> list[float]:
        client, found = self.client, []
        for body, joints, _ in self._jointed:
            for joint in client.getJointStates(body, joints):
                found += joint[:2]
        for body in self._free:
            for part in client.getBasePositionAndOrientation(body) + client.getBaseVelocity(body):
                found += part
        return found

    def contacts(self) -> list[tuple[int, Array, Array]]:
        """Each force of the last step's contacts: the geom that it acts on, its point, itself."""
        geoms = {place: geom for geom, place in self._built.geoms.items()}
        found = []
        for body in self._built.trees:
            for contact in self.client.getContactPoints(bodyA=body):
                sizes = self._layout.unit * np.array([contact[9], contact[10], contact[12]])
                force = sizes @ np.array([contact[7], contact[11], contact[13]])
                found.append((geoms[body, contact[3]], np.array(contact[5]), force))
                if contact[2] == body:
                    found.append((geoms[body, contact[4]], np.array(contact[6]), -force))
        return found
