"""Ways in which reality differs from the ideal model."""

from realgap.effects.air.drag import Drag
from realgap.effects.air.ground_effect import GroundEffect
from realgap.effects.air.rotors import Rotors
from realgap.effects.air.wind import Gusts, Wind
from realgap.effects.drives.backlash import Backlash
from realgap.effects.drives.battery import Battery
from realgap.effects.drives.cable_drag import CableDrag
from realgap.effects.drives.calibration import Miscalibration
from realgap.effects.drives.compliance import Compliance
from realgap.effects.drives.dc_motor import DcMotor
from realgap.effects.drives.dead_zone import DeadZone
from realgap.effects.drives.force_offset import ForceOffset
from realgap.effects.drives.gearbox import Gearbox
from realgap.effects.drives.heating import Heating
from realgap.effects.drives.lag import Lag
from realgap.effects.drives.load_friction import LoadFriction
from realgap.effects.drives.rate_limit import RateLimit
from realgap.effects.drives.saturation import Saturation
from realgap.effects.drives.servo import Servo
from realgap.effects.drives.square_damping import SquareDamping
from realgap.effects.drives.stribeck import Stribeck
from realgap.effects.drives.thermal_growth import ThermalGrowth
from realgap.effects.drives.voltage_limit import VoltageLimit
from realgap.effects.drives.wear import Wear
from realgap.effects.ground.contact import Contact
from realgap.effects.ground.freewheel import Freewheel
from realgap.effects.ground.steering import Steering
from realgap.effects.ground.terrain import Terrain
from realgap.effects.ground.tyre import Tyre
from realgap.effects.hydraulics.cylinder import Cylinder
from realgap.effects.hydraulics.pump import Pump
from realgap.effects.learned.effect import Learned
from realgap.effects.part import OnActuator, OnBody, OnJoint, OnSensor, quantity
from realgap.effects.sensors.attitude import AttitudeDrift
from realgap.effects.sensors.drift import SensorDrift
from realgap.effects.sensors.filter import SensorFilter
from realgap.effects.sensors.gps import Gps
from realgap.effects.sensors.mounting import Misalignment, Mounting
from realgap.effects.sensors.offset import SensorOffset
from realgap.effects.sensors.quantisation import Quantisation
from realgap.effects.sensors.scale import SensorScale
from realgap.effects.sensors.vibration import Ringing, Vibration
from realgap.effects.shape import Shape
from realgap.effects.soil.effect import Soil
from realgap.effects.timing.drops import CommandDrops, SensorDrops
from realgap.effects.timing.jitter import CommandJitter, SensorJitter
from realgap.effects.timing.loop_delay import LoopDelay
from realgap.effects.timing.sample_rate import SampleRate
from realgap.robot.effect import TIME, TIMESTEP, Effect, Field

__all__ = [
    "TIME",
    "TIMESTEP",
    "AttitudeDrift",
    "Backlash",
    "Battery",
    "CableDrag",
    "CommandDrops",
    "CommandJitter",
    "Compliance",
    "Contact",
    "Cylinder",
    "DcMotor",
    "DeadZone",
    "Drag",
    "Effect",
    "Field",
    "ForceOffset",
    "Freewheel",
    "Gearbox",
    "Gps",
    "GroundEffect",
    "Gusts",
    "Heating",
    "Lag",
    "Learned",
    "LoadFriction",
    "LoopDelay",
    "Misalignment",
    "Miscalibration",
    "Mounting",
    "OnActuator",
    "OnBody",
    "OnJoint",
    "OnSensor",
    "Pump",
    "Quantisation",
    "RateLimit",
    "Ringing",
    "Rotors",
    "SampleRate",
    "Saturation",
    "SensorDrift",
    "SensorDrops",
    "SensorFilter",
    "SensorJitter",
    "SensorOffset",
    "SensorScale",
    "Servo",
    "Shape",
    "Soil",
    "SquareDamping",
    "Steering",
    "Stribeck",
    "Terrain",
    "ThermalGrowth",
    "Tyre",
    "Vibration",
    "VoltageLimit",
    "Wear",
    "Wind",
    "quantity",
]
