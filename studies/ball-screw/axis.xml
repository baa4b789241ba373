<!-- One sliding axis, as a first guess: 60 kg and no friction. -->
<mujoco model="ball-screw">
  <option timestep="0.001"/>
  <worldbody>
    <body name="carriage">
      <joint name="axis" type="slide" axis="1 0 0"/>
      <geom type="box" size="0.06 0.05 0.03" mass="60" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>
