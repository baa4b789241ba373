<mujoco model="site">
  <compiler angle="radian"/>

  <visual>
    <headlight ambient="0.4 0.4 0.4"/>
  </visual>

  <worldbody>
    <geom name="site.floor" size="0 0 1" type="plane" rgba="0.62 0.64 0.6 1"/>
  </worldbody>
</mujoco>
