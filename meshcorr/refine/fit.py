"""Refinement by fitting: deform the reference onto the mesh, and read the map off the fit."""

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.deformation import Deformer
from meshcorr.refine.kernels import sparse_rows
import dataclasses
P=dict(rounds=[(.04,.05,0),(.03,.02,0),(.02,.015,3),(.02,.015,10)],it=2,turn=.03,pw=1,back=0)

def fit(ref,de,s,labels,trust):
    L=len(ref.vertices); A=sparse_rows(ref.faces[labels.faces],labels.barycentric,L); base=s.vertex_areas*trust**P['pw']; base/=base.sum()
    cs=ClosestPoints(s.vertices,s.faces); X=None; w=base
    for stiff,tol,snap in P['rounds']:
        pulls,targets,weights=A,s.vertices,w
        if snap:
            n=dataclasses.replace(ref,vertices=X).normals
            p,d=cs.find(X,n,P['turn']); pulls=vstack([A,eye_array(L)]); targets=np.vstack([targets,p.interpolate(s.faces,s.vertices)]); weights=np.r_[w,snap*ref.vertex_areas/(1+(d/tol)**2)**2]
            if P['back']:
                p,d=ClosestPoints(X,ref.faces).find(s.vertices,s.normals,P['turn']); pulls=vstack([pulls,sparse_rows(ref.faces[p.faces],p.barycentric,L)]); targets=np.vstack([targets,s.vertices]); weights=np.r_[weights,snap*s.vertex_areas/(1+(d/tol)**2)**2]
        X=de.solve(X,csr_array(pulls),targets,weights,stiff,P['it'])
        r=np.linalg.norm(A@X-s.vertices,axis=1); w=base/(1+(r/tol)**2)**2
    p,d=ClosestPoints(X,ref.faces).find(s.vertices,s.normals,P['turn'])
    far=np.linalg.norm(p.interpolate(ref.faces,ref.vertices)-A@ref.vertices,axis=1)>.03+3*r
    return FacePoints(np.where(far,labels.faces,p.faces),np.where(far[:,None],labels.barycentric,p.barycentric)),X
