<!-- A mast that a motor at its foot holds upright. Zero hangs down. -->
<mujoco model="mast">
  <option timestep="0.005"/>
  <worldbody>
    <body name="mast">
      <joint name="foot" axis="0 1 0" armature="0.005"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.5" size="0.015" mass="0.5" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>
