<symbol type="marker" name="$name" alpha="1">
  <layer class="SimpleMarker" enabled="1" pass="$order">
    <Option type="Map">
      <Option type="QString" name="color" value="$colour"/>
      <Option type="QString" name="size" value="$size"/>
      <Option type="QString" name="outline_style" value="no"/>
    </Option>
  </layer>
</symbol>
