namespace optiling {
BEGIN_TILING_DATA_DEF(TwiceTilingData)
TILING_DATA_FIELD_DEF(uint32_t, pieces);
TILING_DATA_FIELD_DEF(uint32_t, pieceLength);
TILING_DATA_FIELD_DEF(uint32_t, forgotten);
END_TILING_DATA_DEF;

ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const auto* lastRow = context->GetAttrs()->GetListListInt(0)->Get(1);
    TwiceTilingData tiling;
    tiling.set_pieces(std::min<size_t>(lastRow->GetSize(), 8));
    tiling.set_pieceLength(16);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling
