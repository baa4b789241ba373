<!-- The simulated hotel: a lift lobby 5 by 5.2 m, and a corridor 18 m long and 2.6 m wide. -->
<mujoco model="hotel">
  <default><geom type="box"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <!-- The lobby; the lifts are in its north wall -->
    <geom pos="-0.05 0 1" size="0.05 2.7 1"/>
    <geom pos="2.5 2.65 1" size="2.6 0.05 1"/>
    <geom pos="2.5 -2.65 1" size="2.6 0.05 1"/>
    <geom pos="5.05 2 1" size="0.05 0.7 1"/>
    <geom pos="5.05 -2 1" size="0.05 0.7 1"/>
    <!-- The corridor, with the window at its east end -->
    <geom pos="14.05 1.35 1" size="9.05 0.05 1"/>
    <geom pos="14.05 -1.35 1" size="9.05 0.05 1"/>
    <geom pos="23.05 0 1" size="0.05 1.4 1"/>
  </worldbody>
</mujoco>
