<!DOCTYPE qgis>
<qgis version="3.22.0" styleCategories="Symbology">
  <renderer-v2 type="categorizedSymbol" attr="$field" symbollevels="1">
    <categories>$categories</categories>
    <symbols>$symbols</symbols>
  </renderer-v2>
  <layerGeometryType>0</layerGeometryType>
</qgis>
