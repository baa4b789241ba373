<!-- A delivery robot 0.4 m across, driven by a speed and a rate of turn. Its LiDAR is at shin height. -->
<mujoco model="courier">
  <option timestep="0.05" integrator="implicitfast"/>
  <worldbody>
    <body name="base" pos="0 0 0.05">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="yaw" axis="0 0 1"/>
      <geom name="hull" type="cylinder" size="0.2 0.45" pos="0 0 0.45" mass="30"/>
      <site name="axle"/>
      <site name="laser" pos="0 0 0.13"/>
    </body>
  </worldbody>
  <actuator>
    <velocity name="drive" site="axle" kv="300" ctrlrange="-0.2 0.9" forcerange="-75 75"/>
    <velocity name="turn" joint="yaw" kv="8" ctrlrange="-1.5 1.5"/>
    <!-- Never commanded: the wheels' grip against sliding sideways -->
    <velocity name="grip" site="axle" gear="0 1 0 0 0 0" kv="1500"/>
  </actuator>
</mujoco>
