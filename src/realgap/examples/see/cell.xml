<!-- The gripper of `grasp`, a printed carton, and a camera that looks down at it from the front.
     The locator is trained from carton.obj alone, and never sees this cell. -->
<mujoco model="cell">
  <include file="gripper.xml"/>
  <visual><headlight ambient="0.35 0.35 0.35" diffuse="0.15 0.15 0.15"/></visual>
  <asset>
    <texture name="print" type="2d" file="carton.png"/>
    <material name="print" texture="print" specular="0.1"/>
    <texture name="mat" type="2d" builtin="checker" width="64" height="64" rgb1="0.3 0.42 0.36"
             rgb2="0.36 0.47 0.4" mark="edge" markrgb="0.8 0.8 0.7"/>
    <material name="mat" texture="mat" texrepeat="6 5" specular="0.1"/>
  </asset>
  <worldbody>
    <light pos="-0.6 -0.3 1.2" dir="0.6 0.3 -1.2" type="directional" diffuse="0.6 0.58 0.55"/>
    <camera name="eye" pos="0 -0.32 0.3" xyaxes="1 0 0 0 0.27 0.32"/>
    <!-- Only for the eye: nothing collides with these. -->
    <geom type="box" size="0.18 0.15 0.0002" euler="0 0 4" material="mat" rgba="1 1 1 1"/>
    <geom type="box" pos="0 0.36 0.2" size="0.6 0.01 0.3" rgba="0.6 0.63 0.68 1"/>
    <geom type="cylinder" pos="-0.17 0.13 0.045" size="0.035 0.045" rgba="0.85 0.3 0.2 1"/>
    <geom type="box" pos="0.17 0.16 0.03" size="0.04 0.03 0.03" euler="0 0 25" rgba="0.9 0.8 0.3 1"/>
    <geom type="capsule" fromto="0.11 -0.1 0.006 0.17 0 0.006" size="0.006" rgba="0.15 0.25 0.7 1"/>
    <body name="object" pos="0 0 0.0275">
      <freejoint name="object"/>
      <geom name="object" type="box" size="0.0275 0.0275 0.0275" mass="0.12" material="print"
            rgba="1 1 1 1"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="left" geom2="object" condim="4" friction="0.8 0.8 0.005" solref="0.03 0.5"/>
    <pair geom1="right" geom2="object" condim="4" friction="0.8 0.8 0.005" solref="0.03 0.5"/>
    <pair geom1="table" geom2="object" friction="0.4 0.4" solref="0.04 0.5"/>
  </contact>
</mujoco>
